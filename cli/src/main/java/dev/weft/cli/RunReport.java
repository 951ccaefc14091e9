package dev.weft.cli;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.weft.ConnectionPath;
import dev.weft.WeftException;
import dev.weft.cli.load.Client;
import dev.weft.cli.load.Faults;
import dev.weft.cli.load.Measurement;
import org.HdrHistogram.Histogram;
import org.jspecify.annotations.Nullable;

/** What {@code ping} and {@code perf} both tell: the path and its changes, round trips, and how the run ended. */
final class RunReport {
    private final Output output;
    private final Client client;
    private final ArrayNode pathChanges = Output.object().arrayNode();
    private @Nullable CommandFailure failure;

    RunReport(Output output, Client client) {
        this.output = output;
        this.client = client;
    }

    /** Words the progress line. */
    interface Progress {
        String line(long elapsedNanos, long sent);
    }

    /** Returns an observer that shows progress and records each change of path. */
    Client.Observer observer(Progress progress) {
        return new Client.Observer() {
            @Override
            public void onProgress(long elapsedNanos, long sent) {
                output.progress(progress.line(elapsedNanos, sent));
            }

            @Override
            public void onPathChanged(ConnectionPath previous, ConnectionPath current) {
                output.note("path changed from " + previous.transport() + " " + previous.localDevice() + " to "
                        + current.transport() + " " + current.localDevice());
                PathJson.write(current, pathChanges.addObject());
            }
        };
    }

    /** Runs the traffic and returns its figures, also if the connection fails on the way. */
    Measurement measure(Runnable traffic) {
        try {
            traffic.run();
        } catch (WeftException e) {
            failure = CommandFailure.of(e);
        }
        Measurement result = client.measurement();
        if (failure == null && !result.faults().equals(Faults.NONE)) {
            failure = CommandFailure.failed("messages did not arrive as sent: " + result.faults());
        }
        return result;
    }

    long failovers() {
        return client.connection().counters().failovers();
    }

    /** Returns the keys that both commands have. */
    ObjectNode json(Measurement result) {
        ObjectNode json = PathJson.write(client.connection().path(), Output.object());
        json.put("size", result.size()).put("failovers", failovers()).set("pathChanges", pathChanges);
        Histogram rtt = result.rttNanos();
        if (rtt.getTotalCount() == 0) {
            json.putNull("rttNanos");
        } else {
            json.putObject("rttNanos")
                    .put("min", rtt.getMinValue())
                    .put("mean", Math.round(rtt.getMean()))
                    .put("p50", rtt.getValueAtPercentile(50))
                    .put("p99", rtt.getValueAtPercentile(99))
                    .put("max", rtt.getMaxValue());
        }
        return json;
    }

    /** Throws the run's failure, if any, after printing the figures so far as the command's document. */
    void throwIfFailed(ObjectNode json) {
        if (failure != null) {
            output.document(failure.addTo(json));
            throw failure;
        }
    }

    static String describe(Histogram rtt) {
        return rtt.getTotalCount() == 0
                ? "none completed"
                : "min " + Units.time(rtt.getMinValue())
                        + ", mean " + Units.time(rtt.getMean())
                        + ", p50 " + Units.time(rtt.getValueAtPercentile(50))
                        + ", p99 " + Units.time(rtt.getValueAtPercentile(99))
                        + ", max " + Units.time(rtt.getMaxValue());
    }
}
