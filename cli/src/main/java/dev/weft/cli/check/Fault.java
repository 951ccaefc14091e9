package dev.weft.cli.check;

import dev.weft.ErrorCode;
import dev.weft.WeftException;
import dev.weft.cli.Units;
import java.util.Objects;

/** What a transport did wrong, and what to do about it. */
final class Fault extends Exception {
    private static final long serialVersionUID = 1;
    private static final String REPORT = "report this with the folder from 'weft info --save DIR'";
    private static final String AVOID = "leave this transport out of the setting transports, and " + REPORT;

    final String remedy;

    private Fault(String reason, String remedy) {
        super(reason, null, false, false);
        this.remedy = remedy;
    }

    String reason() {
        return Objects.requireNonNull(getMessage());
    }

    static Fault damaged(String how) {
        return new Fault("a message came from the peer damaged: " + how, AVOID);
    }

    static Fault notServed() {
        return new Fault(
                "the peer only echoes, so it cannot verify what it gets", "run 'weft serve' of this release there");
    }

    /** {@code passed} is the size of the largest message that was answered, or -1. */
    static Fault stalled(int size, int passed, long waitedNanos) {
        String reason =
                "stalled: a message of " + Units.count(size) + " bytes had no answer for " + Units.time(waitedNanos);
        return passed >= 0 && size > passed
                ? new Fault(
                        reason + "; up to " + Units.count(passed) + " bytes passed",
                        "check that both ends and each switch have the same MTU; otherwise " + REPORT)
                : new Fault(reason, "check that the peer runs, and the ports' error counters; otherwise " + REPORT);
    }

    static Fault unsteady(int size) {
        return new Fault(
                "the link was lost, and replaced, during a message of " + Units.count(size) + " bytes",
                "check the cables, the ports' error counters and the kernel's log; otherwise " + REPORT);
    }

    static Fault of(WeftException failure) {
        String text = String.valueOf(failure.getMessage());
        int damage = text.indexOf(Examiner.DAMAGED);
        if (damage >= 0) {
            return new Fault(text.substring(damage), AVOID);
        }
        return new Fault(
                "the connection failed: " + text,
                failure.code() == ErrorCode.PROTOCOL
                        ? AVOID
                        : "see " + failure.code() + " in docs/troubleshooting.md, and the peer's log");
    }
}
