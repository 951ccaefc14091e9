package dev.weft.it.harness;

import java.util.List;
import java.util.stream.Collectors;

/** A server's host behind a firewall that lets only TCP port 7000 in. */
public final class OnePort {
    private final Namespace server;

    public OnePort(Namespace server) {
        this.server = server;
        filter("");
    }

    /** Returns the ports on which the host listens. */
    public List<String> listening() {
        return ports("ss -Hltn | awk '{ print $4 }'");
    }

    /** Returns the host's own port for each of its open links. */
    public List<String> inUse() {
        return ports("ss -Htn state established | awk '{ print $3 }'");
    }

    /** Resets the links that exist now when they next carry something, and lets new ones through. */
    public void resetLinks() {
        // A new link may get an old one's port, and a refused dial would say that the server is gone.
        filter(ports("ss -Htn state established | awk '{ print $4 }'").stream()
                .collect(Collectors.joining(", ", "tcp sport { ", " } tcp flags & syn == 0 reject with tcp reset")));
    }

    /** Ends {@link #resetLinks}, which would also reset a later link that gets an old one's port. */
    public void stopResetting() {
        filter("");
    }

    private List<String> ports(String command) {
        return server.sh(command)
                .lines()
                .map(address -> address.substring(address.lastIndexOf(':') + 1))
                .toList();
    }

    private void filter(String rule) {
        server.nft("""
                flush ruleset
                table inet firewall {
                  chain arriving {
                    type filter hook input priority filter
                    tcp dport != 7000 drop
                    RULE
                  }
                }""".replace("RULE", rule));
    }
}
