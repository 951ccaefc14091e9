package dev.weft.cli.load;

import dev.weft.Connection;
import dev.weft.Message;
import org.jspecify.annotations.Nullable;

/** Sends one message at a time and waits for its echo. */
final class RoundTrips extends Load {
    private final Source source;
    private final @Nullable Verifier verifier;
    private long echoes;
    private long askedNanos;
    private long lastRttNanos;

    RoundTrips(Connection connection, int size, boolean verify) {
        super(connection, size);
        source = new Source(connection, size, verify, this::pump);
        verifier = verify ? new Verifier(size) : null;
    }

    long lastRttNanos() {
        return lastRttNanos;
    }

    @Override
    long sent() {
        return source.sent();
    }

    @Override
    void pump() {
        if (!isRunning() || echoes < source.sent()) {
            return;
        }
        if (leftToSend() == 0) {
            finish();
            return;
        }
        askedNanos = System.nanoTime();
        source.offer();
        connection.flush();
    }

    @Override
    void take(Message message) {
        long now = System.nanoTime();
        if (verifier != null) {
            verifier.check(message);
        }
        if (echoes < source.sent()) {
            lastRttNanos = now - askedNanos;
            answered(askedNanos, now, ++echoes);
            pump();
        }
    }

    @Override
    Faults faults() {
        return verifier == null ? Faults.NONE : verifier.faults(echoes);
    }
}
