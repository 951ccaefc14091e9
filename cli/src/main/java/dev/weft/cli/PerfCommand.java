package dev.weft.cli;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.weft.ConnectionPath;
import dev.weft.LaneUse;
import dev.weft.Node;
import dev.weft.cli.load.Client;
import dev.weft.cli.load.Faults;
import dev.weft.cli.load.Measurement;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "perf", description = "Measure latency, rate or bandwidth to a peer that runs 'weft serve'.")
final class PerfCommand implements Callable<Integer> {
    enum Test {
        LATENCY(Client.Pattern.ROUND_TRIPS, 64),
        RATE(Client.Pattern.ONE_WAY, 64),
        BANDWIDTH(Client.Pattern.ONE_WAY, 1 << 20),
        CALL(Client.Pattern.CALLS, 64),
        GET(Client.Pattern.GETS, 1 << 20),
        PUT(Client.Pattern.PUTS, 1 << 20),
        ADD(Client.Pattern.ADDS, Long.BYTES);

        final Client.Pattern pattern;
        final int defaultSize;

        Test(Client.Pattern pattern, int defaultSize) {
            this.pattern = pattern;
            this.defaultSize = defaultSize;
        }

        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    @Parameters(paramLabel = "PEER", description = "A URI or a node address.")
    String peer = "";

    @Option(
            names = "--test",
            paramLabel = "TEST",
            description = "latency (the default), rate, bandwidth, call, get, put or add.")
    Test test = Test.LATENCY;

    @Option(
            names = {"-s", "--size"},
            paramLabel = "BYTES",
            converter = Converters.Size.class,
            description = "The size of each message (default 64; 1MiB for bandwidth, get and put).")
    @Nullable
    Integer size;

    @Option(
            names = "--seconds",
            paramLabel = "N",
            converter = Converters.Seconds.class,
            description = "How long to measure (default 3).")
    Duration duration = Duration.ofSeconds(3);

    @Option(
            names = "--warmup",
            paramLabel = "SECONDS",
            converter = Converters.Seconds.class,
            description = "How long to run before measuring (default 1, or --seconds if that is less).")
    @Nullable
    Duration warmUp;

    @Option(
            names = "--beside",
            paramLabel = "BYTES",
            converter = Converters.Size.class,
            description = "Keep calls with replies of this size running on the same connection, outside the figures.")
    @Nullable
    Integer beside;

    @Option(names = "--verify", description = "Number the messages and check every byte.")
    boolean verify;

    @Mixin
    CommonOptions options = new CommonOptions();

    @Override
    public Integer call() {
        requireLength(duration);
        if (test == Test.ADD && size != null && size != Long.BYTES) {
            throw CommandFailure.usage("an add is always of 8 bytes, so --test add takes no --size");
        }
        try (Node node = options.open()) {
            options.output().document(measure(node, options.output(), options.stopRequested()));
        }
        return ExitStatus.OK;
    }

    static void requireLength(Duration duration) {
        if (duration.isZero()) {
            throw CommandFailure.usage("--seconds must be more than 0");
        }
    }

    /** Measures, prints the text form of the result and returns the JSON form. */
    ObjectNode measure(Node node, Output output, CompletableFuture<Void> stop) {
        int bytes = size != null ? size : test.defaultSize;
        try (Client client = Client.connect(node, peer, test.pattern, bytes, verify, stop)) {
            output.heading("Measuring " + test + " with messages of " + Units.size(bytes) + " over "
                    + brief(client.connection().path()));
            if (beside != null) {
                client.runBeside(beside);
            }
            RunReport report = new RunReport(output, client);
            Measurement result = report.measure(() -> {
                client.warmUp(
                        warmUp != null ? warmUp : Collections.min(List.of(duration, Duration.ofSeconds(1))),
                        report.observer((elapsed, sent) -> "warming up"));
                client.sendFor(duration, report.observer((elapsed, sent) -> progress(bytes, elapsed, sent)));
            });
            List<LaneUse> lanes = client.lanes();
            output.table(table(client.connection().path(), lanes, result, report.failovers()));
            ObjectNode json = addFigures(report.json(result), lanes, result);
            report.throwIfFailed(json);
            return json;
        }
    }

    private static String brief(ConnectionPath path) {
        return path.transport() + " " + path.localDevice() + " -> " + path.remoteAddress();
    }

    private String progress(int bytes, long elapsedNanos, long sent) {
        double rate = sent * 1e9 / elapsedNanos;
        return String.format(
                Locale.ROOT,
                "%3d%%  %s  %s",
                Math.min(100, (long) (100.0 * elapsedNanos / duration.toNanos())),
                Units.rate(rate),
                Units.bandwidth(rate * bytes));
    }

    private Table table(ConnectionPath path, List<LaneUse> lanes, Measurement result, long failovers) {
        boolean isRoundTrips = test == Test.LATENCY || test == Test.CALL || test == Test.ADD;
        Table table = new Table()
                .row(
                        isRoundTrips ? "round trips" : "messages",
                        Units.count(result.messages()) + " of " + Units.size(result.size()) + " in "
                                + Units.time(result.elapsedNanos()))
                .row("rate", Units.rate(result.messagesPerSecond()))
                .row("bandwidth", Units.bandwidth(result.bytesPerSecond()))
                .row(isRoundTrips ? "round trip" : "under load", RunReport.describe(result.rttNanos()));
        if (failovers > 0) {
            table.row("failovers", failovers + ", longest pause " + Units.time(result.longestPauseNanos()))
                    .row("last path", brief(path));
        }
        if (lanes.size() > 1) {
            lanes.forEach(lane -> table.row("lane", brief(lane.path()) + ", " + Units.size(bytesOf(lane))));
        }
        return verify ? table.row("verified", result.faults()) : table;
    }

    private ObjectNode addFigures(ObjectNode json, List<LaneUse> lanes, Measurement result) {
        json.put("test", test.toString())
                .put("messages", result.messages())
                .put("elapsedNanos", result.elapsedNanos())
                .put("messagesPerSecond", Math.round(result.messagesPerSecond() * 1000) / 1000.0)
                .put("bytesPerSecond", Math.round(result.bytesPerSecond()))
                .put("longestPauseNanos", result.longestPauseNanos());
        ArrayNode array = json.putArray("lanes");
        lanes.forEach(lane -> array.addObject()
                .put("transport", lane.path().transport())
                .put("device", lane.path().localDevice())
                .put("bytes", bytesOf(lane)));
        if (verify) {
            Faults faults = result.faults();
            json.put("lost", faults.lost())
                    .put("duplicated", faults.duplicated())
                    .put("reordered", faults.reordered())
                    .put("corrupt", faults.corrupt());
        }
        return json;
    }

    private static long bytesOf(LaneUse lane) {
        return lane.bytesSent() + lane.bytesReceived();
    }
}
