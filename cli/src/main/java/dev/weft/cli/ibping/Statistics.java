package dev.weft.cli.ibping;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.weft.cli.Output;
import dev.weft.ib.ping.Destination;
import dev.weft.ib.ping.Pong;
import java.util.Locale;
import java.util.LongSummaryStatistics;

/** The totals of one run, in the stock tool's words. */
final class Statistics {
    private final Destination destination;
    private final LongSummaryStatistics roundTrips = new LongSummaryStatistics();
    private String host = "";
    private long sent;
    private long lost;

    Statistics(Destination destination) {
        this.destination = destination;
    }

    void onSent() {
        sent++;
    }

    void onLost() {
        lost++;
    }

    void onPong(Pong pong) {
        if (host.isEmpty()) {
            host = pong.host();
        }
        roundTrips.accept(pong.roundTripNanos());
    }

    long sent() {
        return sent;
    }

    boolean anyAnswered() {
        return roundTrips.getCount() > 0;
    }

    String line(Pong pong) {
        return "Pong from " + pong.host() + " (" + destination + "): time " + millis(pong.roundTripNanos()) + " ms";
    }

    String summary(long elapsedNanos) {
        return "\n--- " + host + " (" + destination + ") ibping statistics ---\n"
                + sent + " packets transmitted, " + roundTrips.getCount() + " received, "
                + lossPercent() + "% packet loss, time " + elapsedNanos / 1_000_000 + " ms\n"
                + "rtt min/avg/max = " + millis(min()) + "/" + millis(mean()) + "/" + millis(max()) + " ms";
    }

    ObjectNode toJson(long elapsedNanos) {
        ObjectNode json = Output.object()
                .put("host", host)
                .put("lid", destination.lid())
                .put("serviceLevel", destination.serviceLevel())
                .put("sent", sent)
                .put("received", roundTrips.getCount())
                .put("lossPercent", lossPercent())
                .put("elapsedNanos", elapsedNanos);
        json.putObject("rttNanos").put("min", min()).put("mean", mean()).put("max", max());
        return json;
    }

    /** A ping that Ctrl-C cut short counts as sent, but not as lost. */
    private long lossPercent() {
        return lost == 0 ? 0 : lost * 100 / sent;
    }

    private long min() {
        return anyAnswered() ? roundTrips.getMin() : 0;
    }

    private long mean() {
        return (long) roundTrips.getAverage();
    }

    private long max() {
        return anyAnswered() ? roundTrips.getMax() : 0;
    }

    private static String millis(long nanos) {
        return String.format(Locale.ROOT, "%d.%03d", nanos / 1_000_000, nanos / 1000 % 1000);
    }
}
