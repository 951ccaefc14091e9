package dev.weft.core.tls;

import dev.weft.SettingsException;
import dev.weft.core.settings.CoreSettings;
import dev.weft.spi.PeerText;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.security.auth.x500.X500Principal;

/** The names that {@code tls.peer-names} allows. */
final class PeerNames {
    private static final Pattern WITH_KIND = Pattern.compile("(?i)(DNS|IP|URI|email):(.*)");
    private static final Pattern HOST = Pattern.compile("(\\*\\.)?[\\w-]+(\\.[\\w-]+)*");
    private static final String OCTET = "(25[0-5]|2[0-4]\\d|1\\d\\d|[1-9]?\\d)";
    private static final Pattern IPV4 = Pattern.compile(OCTET + "(\\." + OCTET + "){3}");

    private PeerNames() {}

    /**
     * Returns the test for {@code entries}; without any it allows everyone.
     *
     * @throws SettingsException if the list is empty, or an entry is no name
     */
    static Predicate<Identity> parse(Optional<List<String>> entries) {
        if (entries.isEmpty()) {
            return identity -> true;
        }
        return entries.get().stream()
                .map(PeerNames::parse)
                .reduce(Predicate::or)
                .orElseThrow(() -> new SettingsException(CoreSettings.TLS_PEER_NAMES
                        + " is empty, which would refuse every peer; list names, or leave it unset"));
    }

    private static Predicate<Identity> parse(String entry) {
        Matcher withKind = WITH_KIND.matcher(entry);
        String name = withKind.matches() ? withKind.group(2) : entry;
        try {
            if (name.contains("://") || entry.regionMatches(true, 0, "URI:", 0, 4)) {
                return having("URI:" + name);
            } else if (name.contains("=")) {
                X500Principal subject = new X500Principal(name);
                return identity -> identity.subject().equals(subject);
            } else if (name.contains("@")) {
                return having("email:" + name);
            } else if (IPV4.matcher(name).matches()) {
                return having("IP:" + name);
            } else if (name.contains(":")) {
                // Brackets make it a literal, so nothing is looked up.
                return having("IP:" + InetAddress.getByName("[" + name + "]").getHostAddress());
            } else if (HOST.matcher(name).matches()) {
                return host(Identity.host(name));
            }
        } catch (IllegalArgumentException | UnknownHostException e) {
            throw malformed(entry);
        }
        throw malformed(entry);
    }

    private static Predicate<Identity> having(String name) {
        return identity -> identity.names().contains(name);
    }

    private static Predicate<Identity> host(String wanted) {
        return identity -> identity.names().stream()
                .anyMatch(name -> name.equals(wanted)
                        || name.replaceFirst("^DNS:[^.]+", "DNS:*").equals(wanted));
    }

    private static SettingsException malformed(String entry) {
        return new SettingsException(CoreSettings.TLS_PEER_NAMES + ": '" + PeerText.escape(entry)
                + "' is not a name; write alpha.example.com, *.example.com, 10.0.0.1, spiffe://example.com/alpha"
                + " or CN=alpha");
    }
}
