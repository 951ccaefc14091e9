package dev.weft.cli.check;

import dev.weft.Connection;
import dev.weft.ConnectionPath;

/** What the check says of one transport. {@code path} is empty if no connection opened. */
record Finding(
        String transport,
        Verdict verdict,
        String path,
        String reason,
        String remedy,
        long messages,
        long bytes,
        long retransmits) {
    enum Verdict {
        OK,
        FAILED,
        SKIPPED
    }

    static Finding skipped(String transport, String reason, String remedy) {
        return new Finding(transport, Verdict.SKIPPED, "", reason, remedy, 0, 0, 0);
    }

    static Finding failed(String transport, String reason, String remedy) {
        return new Finding(transport, Verdict.FAILED, "", reason, remedy, 0, 0, 0);
    }

    static Finding after(Exercise exercise, Connection connection, Verdict verdict, String reason, String remedy) {
        ConnectionPath path = connection.path();
        return new Finding(
                path.transport(),
                verdict,
                path.localDevice() + " -> "
                        + (path.remoteDevice().isEmpty() ? path.remoteAddress() : path.remoteDevice()),
                reason,
                remedy,
                exercise.messages(),
                exercise.bytes(),
                connection.counters().retransmits());
    }
}
