package dev.weft.it.harness;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * Hosts made of nameless network namespaces, with no way out to the real network. Without root they live in a user
 * namespace. Close it, or keep it in a field with {@code @RegisterExtension}; that also kills what {@link #start} started.
 */
public final class Network implements AutoCloseable, AfterEachCallback {
    private static final boolean IS_ROOT = System.getProperty("user.name").equals("root");
    private static Optional<String> obstacle;

    private final ArrayDeque<Child> children = new ArrayDeque<>();
    private List<String> userEntry;

    /** Adds a host that has only loopback, and a /sys of its own. Skips the test where that is impossible. */
    public Namespace host() {
        obstacle().ifPresent(reason -> assumeTrue(false, reason));
        if (userEntry == null) {
            userEntry = IS_ROOT
                    ? List.of()
                    : List.of(
                            "--user=/proc/" + hold("true", "--map-root-user").pid() + "/ns/user",
                            "--preserve-credentials");
        }
        // Addresses skip duplicate detection, which would leave them unusable for a second or two.
        Child holder = hold(
                "mount -t sysfs sysfs /sys && ip link set lo up"
                        + " && echo 0 >/proc/sys/net/ipv6/conf/default/accept_dad",
                "--net",
                "--mount");
        List<String> entry =
                new ArrayList<>(List.of("nsenter", "--target=" + holder.pid(), "--net", "--mount", "--wd=."));
        entry.addAll(userEntry);
        return new Namespace(holder.pid(), entry);
    }

    /** Starts a process that keeps new namespaces alive. It ends with its input, and so with this JVM at the latest. */
    private Child hold(String setUp, String... kinds) {
        Command command = Command.of("unshare").with(kinds).with("sh", "-c", setUp + " && echo ready && exec cat");
        if (userEntry != null && !userEntry.isEmpty()) {
            command.entering(
                    Stream.concat(Stream.of("nsenter"), userEntry.stream()).toList());
        }
        Child holder = start(command.env("PATH", Namespace.PATH));
        holder.await("^ready$");
        return holder;
    }

    private static synchronized Optional<String> obstacle() {
        if (obstacle == null) {
            String unshare = "unshare --net --mount" + (IS_ROOT ? "" : " --map-root-user");
            Result trial = Command.of(
                            "sh",
                            "-c",
                            unshare
                                    + " sh -c 'mount -t sysfs sysfs /sys && ip link add a0 type veth peer name b0 && nft list ruleset'")
                    .env("PATH", Namespace.PATH)
                    .run();
            obstacle = trial.status() == 0
                    ? Optional.empty()
                    : Optional.of("needs network namespaces, veth, iproute2 and nftables: "
                            + trial.err().strip());
        }
        return obstacle;
    }

    /** Starts a process that is killed when this network closes. It need not run on one of the hosts. */
    public Child start(Command command) {
        Child child = command.start();
        children.push(child);
        return child;
    }

    @Override
    public void close() {
        while (!children.isEmpty()) {
            children.pop().close();
        }
        userEntry = null;
    }

    @Override
    public void afterEach(ExtensionContext context) {
        close();
    }
}
