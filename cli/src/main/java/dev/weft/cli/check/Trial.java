package dev.weft.cli.check;

import dev.weft.Connection;
import dev.weft.ErrorCode;
import dev.weft.NoPathException;
import dev.weft.Node;
import dev.weft.NodeAddress;
import dev.weft.PathReport;
import dev.weft.Setting;
import dev.weft.Settings;
import dev.weft.TransportStatus;
import dev.weft.WeftException;
import dev.weft.cli.CommandFailure;
import dev.weft.cli.CommonOptions;
import dev.weft.cli.load.Responder;
import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.Medium;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import java.util.stream.Collectors;

/** Checks one transport, on nodes that have no other to fall back on. */
final class Trial {
    static final String LOOPBACK = "tcp://127.0.0.1:0";

    private static final Setting<List<String>> INTERFACES = Setting.list("interfaces", "A shared setting.");
    private static final Setting<Duration> CONNECT_TIMEOUT =
            Setting.duration("connect-timeout", Duration.ZERO, Duration.ofDays(1), "A shared setting.");

    private final CommonOptions options;
    private final Settings settings;
    private final TransportStatus transport;
    private final String name;
    private final Duration duration;
    private final Duration patience;

    Trial(CommonOptions options, Settings settings, TransportStatus transport, Duration duration, Duration patience) {
        this.options = options;
        this.settings = settings;
        this.transport = transport;
        this.name = transport.name();
        this.duration = duration;
        this.patience = patience;
    }

    Finding against(String peer) throws InterruptedException {
        try (Node node = open(allowedInterfaces())) {
            return run(node, peer, paths -> Refusals.toPeer(transport, paths));
        }
    }

    /** Listens on loopback if the transport can, since that is where packets to this host go, else on one device. */
    Finding onThisHost() throws InterruptedException {
        boolean onHost = transport.interfaces().stream()
                .anyMatch(local -> local.medium() == Medium.LOOPBACK || local.medium() == Medium.SHARED_MEMORY);
        Optional<String> device = transport.interfaces().stream()
                .filter(local -> !onHost && local.isUsable())
                .map(InterfaceDescription::device)
                .findFirst();
        String uri = device.map(one -> name + "://" + one).orElse(LOOPBACK);
        String interfaces = onHost ? "" : allowedInterfaces();
        try (Node server = open(interfaces);
                Node client = open(interfaces)) {
            NodeAddress address = server.listen(uri, new Responder()).address();
            if (address.entries().isEmpty()) {
                return Finding.failed(name, "it cannot listen", "see the warning on standard error");
            }
            return run(client, address.toString(), paths -> Refusals.onThisHost(name, device, paths));
        } catch (WeftException e) {
            return e.code() == ErrorCode.BAD_ADDRESS
                    ? Finding.skipped(name, "it does not listen at " + uri, Refusals.ASK_A_PEER)
                    : Finding.failed(name, String.valueOf(e.getMessage()), "see 'weft info'");
        }
    }

    private Finding run(Node node, String peer, Function<List<PathReport>, Finding> withoutPath)
            throws InterruptedException {
        Exercise exercise = new Exercise(patience);
        Connection connection;
        try {
            long limit = settings.get(CONNECT_TIMEOUT).plus(patience).toNanos();
            connection = node.connect(peer, exercise).get(limit, TimeUnit.NANOSECONDS);
        } catch (TimeoutException e) {
            return Finding.failed(name, "its worker hung while connecting", "report this with a thread dump");
        } catch (ExecutionException e) {
            if (e.getCause() instanceof NoPathException noPath) {
                return withoutPath.apply(noPath.paths());
            }
            if (e.getCause() instanceof WeftException failure && failure.code() != ErrorCode.BAD_ADDRESS) {
                Fault fault = Fault.of(failure);
                return Finding.failed(name, fault.reason(), fault.remedy);
            }
            throw CommandFailure.of(e);
        }
        try {
            exercise.run(connection, new Sizes(transport, settings, connection.maxMessageSize()), duration);
            return Finding.after(exercise, connection, Finding.Verdict.OK, "", "");
        } catch (Fault fault) {
            connection.abort("the check has failed");
            return Finding.after(exercise, connection, Finding.Verdict.FAILED, fault.reason(), fault.remedy);
        }
    }

    private Node open(String interfaces) {
        return options.open(Map.of(
                "transports",
                name,
                "interfaces",
                interfaces,
                // A stalled link must hold up neither a send nor the next transport's turn.
                "send-timeout",
                patience.multipliedBy(2).toMillis() + "ms",
                "close-timeout",
                "500ms"));
    }

    /** An entry may name another transport's device, which this node does not see. */
    private String allowedInterfaces() {
        return settings.find(INTERFACES).orElse(List.of()).stream()
                .map(entry -> entry.startsWith("!") || entry.endsWith("?") ? entry : entry + "?")
                .collect(Collectors.joining(","));
    }
}
