package dev.weft.cli;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.weft.ConnectionPath;
import dev.weft.Node;
import dev.weft.cli.load.Client;
import dev.weft.cli.load.Measurement;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "ping", description = "Time round trips to a peer that runs 'weft serve'.")
final class PingCommand implements Callable<Integer> {
    @Parameters(paramLabel = "PEER", description = "A URI or a node address.")
    String peer = "";

    @Option(
            names = {"-c", "--count"},
            paramLabel = "N",
            description = "Stop after this many; by default, at Ctrl-C.")
    long count = Long.MAX_VALUE;

    @Option(
            names = {"-s", "--size"},
            paramLabel = "BYTES",
            converter = Converters.Size.class,
            description = "The size of each message (default 64).")
    int size = 64;

    @Option(
            names = {"-i", "--interval"},
            paramLabel = "SECONDS",
            converter = Converters.Seconds.class,
            description = "The time from one message to the next (default 1; 0 with -f).")
    @Nullable
    Duration interval;

    @Option(
            names = {"-f", "--flood"},
            description = "Send as soon as each reply is in, and print only the summary.")
    boolean flood;

    @Mixin
    CommonOptions options = new CommonOptions();

    @Override
    public Integer call() {
        if (count < 1) {
            throw CommandFailure.usage("-c must be at least 1, not " + count);
        }
        try (Node node = options.open()) {
            options.output().document(ping(node, options.output(), options.stopRequested()));
        }
        return ExitStatus.OK;
    }

    /** Pings, prints the text form of the result and returns the JSON form. */
    ObjectNode ping(Node node, Output output, CompletableFuture<Void> stop) {
        try (Client client = Client.connect(node, peer, Client.Pattern.ROUND_TRIPS, size, true, stop)) {
            output.line("Pinging with " + size + " bytes over "
                    + client.connection().path());
            RunReport report = new RunReport(output, client);
            Measurement result = report.measure(() -> {
                if (flood && interval == null) {
                    client.send(count, report.observer((elapsed, sent) -> Units.count(sent) + " sent"));
                } else {
                    pingAtIntervals(client, report, output, stop);
                }
            });
            output.line(
                    result.sent() + " sent, " + result.messages() + " received, " + report.failovers() + " failovers");
            output.line("round trip: " + RunReport.describe(result.rttNanos()));
            ObjectNode json = report.json(result).put("sent", result.sent()).put("received", result.messages());
            report.throwIfFailed(json);
            return json;
        }
    }

    private void pingAtIntervals(Client client, RunReport report, Output output, CompletableFuture<Void> stop) {
        Duration period = interval != null ? interval : Duration.ofSeconds(1);
        Client.Observer observer = report.observer((elapsed, sent) -> "no reply for " + Units.time(elapsed));
        for (long sequence = 1; !stop.isDone() && !output.out().checkError(); sequence++) {
            long start = System.nanoTime();
            client.send(1, observer);
            if (!flood) {
                ConnectionPath path = client.connection().path();
                output.line(size + " bytes over " + path.transport() + " " + path.localDevice() + ": seq=" + sequence
                        + " time=" + Units.time(client.lastRttNanos()));
            }
            if (sequence == count) {
                return;
            }
            client.rest(period.minusNanos(System.nanoTime() - start), observer);
        }
    }
}
