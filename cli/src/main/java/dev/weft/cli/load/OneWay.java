package dev.weft.cli.load;

import dev.weft.Connection;
import dev.weft.Message;
import dev.weft.SendResult;
import java.nio.ByteBuffer;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Sends as fast as the peer takes, and now and then asks it, in the same stream, what has arrived. */
final class OneWay extends Load {
    private static final long MARK_INTERVAL_NANOS = TimeUnit.MILLISECONDS.toNanos(10);
    private static final int BATCH_BYTES = 64 * 1024;
    private static final int SMALLEST_COST_BYTES = 64;

    private final Source source;
    private final int batch;
    private @Nullable ByteBuffer start;
    private boolean awaitingReport;
    private long markedCount;
    private long markedNanos = System.nanoTime();
    private Faults faults = Faults.NONE;

    OneWay(Connection connection, int size, boolean verify) {
        super(connection, size);
        source = new Source(connection, size, verify, this::pump);
        batch = Math.max(1, BATCH_BYTES / Math.max(size, SMALLEST_COST_BYTES));
        start = Control.encode(size, Control.START, size, verify ? 1 : 0);
    }

    @Override
    long sent() {
        return source.sent();
    }

    @Override
    void pump() {
        // Back-pressure ends this loop, and with it the worker's pass.
        boolean room = isRunning() && started();
        while (room && markIfDue() && leftToSend() > 0) {
            room = sendBatch();
        }
    }

    private boolean sendBatch() {
        for (long left = Math.min(batch, leftToSend()); left > 0; left--) {
            if (!source.offer()) {
                return false;
            }
        }
        return true;
    }

    private boolean started() {
        if (start != null && connection.trySend(start) == SendResult.SENT) {
            start = null;
        }
        return start == null;
    }

    /** Returns false if a mark is due and has to wait for room. */
    private boolean markIfDue() {
        if (awaitingReport) {
            return true;
        }
        long now = System.nanoTime();
        if (leftToSend() > 0 && now - markedNanos < MARK_INTERVAL_NANOS) {
            return true;
        }
        if (connection.trySend(Control.encode(size, Control.MARK, source.sent())) != SendResult.SENT) {
            return false;
        }
        awaitingReport = true;
        markedCount = source.sent();
        markedNanos = now;
        return true;
    }

    @Override
    void take(Message message) {
        if (!awaitingReport || Control.kind(message) != Control.REPORT) {
            connection.abort("the peer does not answer as 'weft serve' does, which this test needs");
            return;
        }
        awaitingReport = false;
        faults = new Faults(
                Control.field(message, 0),
                Control.field(message, 1),
                Control.field(message, 2),
                Control.field(message, 3));
        answered(markedNanos, System.nanoTime(), markedCount);
        if (leftToSend() == 0 && markedCount == source.sent()) {
            finish();
        } else {
            pump();
        }
    }

    @Override
    Faults faults() {
        return faults;
    }
}
