package dev.weft.cli.ibping;

import dev.weft.cli.CommandFailure;
import dev.weft.cli.CommonOptions;
import dev.weft.cli.ExitStatus;
import dev.weft.cli.Getopt;
import dev.weft.cli.Output;
import dev.weft.ib.ping.Destination;
import dev.weft.ib.ping.IbPingClient;
import dev.weft.ib.ping.IbPingOptions;
import dev.weft.ib.ping.IbPingServer;
import dev.weft.ib.ping.Pong;
import java.io.IOException;
import java.nio.channels.ClosedChannelException;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;
import picocli.CommandLine.TypeConversionException;

/** {@code weft ibping}. */
@Command(
        name = "ibping",
        modelTransformer = Getopt.class,
        description = "Ping an InfiniBand port, or answer such pings, like the stock ibping.",
        footer = "%nNumbers may also be written as 0x...")
public final class IbpingCommand implements Callable<Integer> {
    @Spec
    @SuppressWarnings("NullAway.Init")
    CommandSpec command;

    @Mixin
    CommonOptions options = new CommonOptions();

    @Parameters(arity = "0..1", paramLabel = "LID|GUID", description = "The port to ping.")
    @Nullable
    String destination;

    @Option(
            names = {"-c", "--count"},
            paramLabel = "N",
            description = "Stop after N pings.")
    @Nullable
    String count;

    @Option(
            names = {"-f", "--flood"},
            description = "Ping without a pause, and print only the summary.")
    boolean flood;

    @Option(
            names = {"-o", "--oui"},
            paramLabel = "OUI",
            converter = Numbers.class,
            description = "Use this OUI instead of 0x001405.")
    int oui = IbPingOptions.DEFAULTS.oui();

    @Option(
            names = {"-S", "--Server"},
            description = "Answer pings until Ctrl-C.")
    boolean server;

    @Option(
            names = {"-C", "--Ca"},
            paramLabel = "NAME",
            description = "Use this adapter.")
    String adapter = "";

    @Option(
            names = {"-P", "--Port"},
            paramLabel = "N",
            converter = Numbers.class,
            description = "Use this port of the adapter.")
    int port;

    @Option(
            names = {"-L", "--Lid"},
            description = "The destination is a LID (the default).")
    boolean byLid;

    @Option(
            names = {"-G", "--Guid"},
            description = "The destination is a port GUID.")
    boolean byGuid;

    @Option(
            names = {"-t", "--timeout"},
            paramLabel = "MS",
            converter = Numbers.class,
            description = "Wait so long for each of three attempts (default 1000).")
    int timeoutMillis = (int) IbPingOptions.DEFAULTS.timeout().toMillis();

    @Option(
            names = {"-s", "--sm_port"},
            paramLabel = "LID",
            converter = Numbers.class,
            description = "Resolve a GUID at this subnet manager.")
    int managerLid;

    @Option(
            names = {"-e", "--errors", "--err_show"},
            description = "Report each lost ping.")
    boolean showErrors;

    @Option(
            names = {"-v", "--verbose"},
            description = "Show the local port and the path.")
    boolean[] verbose = {};

    @Option(
            names = {"-d", "--debug"},
            description = "Log each attempt; twice, also each datagram.")
    boolean[] debug = {};

    @Option(
            names = {"-V", "--version", "--Version"},
            description = "Show the version.")
    boolean version;

    @Option(
            names = {"-u", "--usage"},
            description = "Show this help.")
    boolean usage;

    @Option(names = "-z", hidden = true)
    @Nullable
    String stockConfig;

    @Option(names = "-Y", converter = Numbers.class, hidden = true)
    int partitionIndex;

    @Override
    public Integer call() throws IOException {
        if (usage) {
            command.commandLine().usage(command.commandLine().getOut());
            return ExitStatus.OK;
        }
        if (version) {
            String number = Objects.requireNonNullElse(getClass().getPackage().getImplementationVersion(), "unknown");
            options.output().line("weft ibping " + number);
            options.output().document(Output.object().put("version", number));
            return ExitStatus.OK;
        }
        if (stockConfig != null) {
            throw CommandFailure.usage("-z does not apply here: ibdiag.conf is not read; give -C, -P and -t instead");
        }
        if (partitionIndex != 0) {
            throw CommandFailure.usage("-Y does not apply here: pings use the partition key at index 0");
        }
        if (server == (destination != null)) {
            throw CommandFailure.usage(server ? "-S takes no destination" : "give the LID to ping, or -G and a GUID");
        }
        if (byLid && byGuid) {
            throw CommandFailure.usage("-L and -G exclude each other");
        }
        if (!options.asArguments().isEmpty()) {
            options.open().close(); // No setting applies here, but a wrong one is still reported.
        }
        if (debug.length > 0) {
            System.setProperty(
                    "org.slf4j.simpleLogger.log." + IbPingOptions.class.getPackageName(),
                    debug.length == 1 ? "debug" : "trace");
        }
        IbPingOptions chosen =
                checked(() -> new IbPingOptions(adapter, port, oui, Duration.ofMillis(timeoutMillis), managerLid));
        return destination == null ? serve(chosen) : ping(chosen, destination);
    }

    private int serve(IbPingOptions chosen) throws IOException {
        CompletableFuture<Void> stop = options.stopRequested();
        try (IbPingServer pings = IbPingServer.open(chosen)) {
            stop.thenRun(pings::close);
            String guid = "0x%016x".formatted(pings.guid());
            options.output().note("answering on " + pings.localPort() + ", LID " + pings.lid() + ", GUID " + guid);
            long answered = pings.serve();
            options.output()
                    .document(Output.object()
                            .put("device", pings.localPort())
                            .put("lid", pings.lid())
                            .put("guid", guid)
                            .put("answered", answered));
        }
        return ExitStatus.OK;
    }

    private int ping(IbPingOptions chosen, String target) throws IOException {
        String countText = count;
        long limit = countText == null ? Long.MAX_VALUE : checked(() -> Numbers.parse(countText, Long.SIZE - 1));
        long guid = byGuid ? checked(() -> Numbers.guid(target)) : 0;
        Destination known = byGuid ? null : checked(() -> Destination.ofLid(new Numbers().convert(target)));
        try (IbPingClient client = IbPingClient.open(chosen)) {
            Destination peer = known == null ? client.resolve(guid) : known;
            if (verbose.length > 0) {
                options.output()
                        .note("pinging " + peer + " from " + client.localPort() + " at service level "
                                + peer.serviceLevel());
            }
            long start = System.nanoTime();
            Statistics statistics = run(client, peer, limit);
            long elapsed = System.nanoTime() - start;
            options.output().line(statistics.summary(elapsed));
            options.output().document(statistics.toJson(elapsed).put("device", client.localPort()));
            if (!statistics.anyAnswered()) {
                options.output().note("nothing answered; is 'ibping -S' running at " + peer + ", with the same OUI?");
            }
            return statistics.anyAnswered() ? ExitStatus.OK : ExitStatus.FAILED;
        }
    }

    private Statistics run(IbPingClient client, Destination peer, long limit) throws IOException {
        Statistics statistics = new Statistics(peer);
        CompletableFuture<Void> stop = options.stopRequested();
        stop.thenRun(client::close);
        while (statistics.sent() < limit && !stop.isDone()) {
            statistics.onSent();
            try {
                record(client.ping(peer), peer, statistics);
            } catch (ClosedChannelException stopped) {
                break;
            }
            if (!flood && statistics.sent() < limit) {
                stop.copy().completeOnTimeout(null, 1, TimeUnit.SECONDS).join();
            }
        }
        return statistics;
    }

    private void record(Optional<Pong> pong, Destination peer, Statistics statistics) {
        if (pong.isPresent()) {
            statistics.onPong(pong.get());
            if (!flood) {
                options.output().line(statistics.line(pong.get()));
            }
        } else {
            statistics.onLost();
            if (showErrors) {
                options.output().note("no answer from " + peer + " to ping " + statistics.sent());
            }
        }
    }

    private static <T> T checked(Supplier<T> argument) {
        try {
            return argument.get();
        } catch (IllegalArgumentException | TypeConversionException e) {
            throw CommandFailure.usage(String.valueOf(e.getMessage()));
        }
    }
}
