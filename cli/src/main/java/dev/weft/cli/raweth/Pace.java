package dev.weft.cli.raweth;

import dev.weft.cli.CommandFailure;
import dev.weft.cli.Output;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags that limit a sender's rate, and the schedule that follows from them. */
final class Pace {
    private static final long LONGEST_STEP_NANOS = 10_000_000;
    private static final long SPIN_NANOS = 200_000;

    @Option(names = "--rate_limit", paramLabel = "RATE", description = "Send no faster than this.")
    @Nullable
    Double rate;

    @Option(
            names = "--rate_units",
            paramLabel = "g|M|p",
            description = "What the rate counts in a second: gigabits (the default), MiB or frames.")
    String units = "g";

    @Option(names = "--rate_limit_type", paramLabel = "SW", description = "HW and PP are taken as SW.")
    String type = "SW";

    private double nanosPerFrame;

    void check(Output output) {
        if (rate != null && !(rate > 0 && Double.isFinite(rate))) {
            throw CommandFailure.usage("--rate_limit must be above 0, not " + rate);
        }
        if (!units.matches("[gMp]")) {
            throw CommandFailure.usage("--rate_units must be g, M or p, not '" + units + "'");
        }
        if (!type.matches("SW|HW|PP")) {
            throw CommandFailure.usage("--rate_limit_type must be SW, HW or PP, not '" + type + "'");
        }
        if (!type.equals("SW")) {
            output.note("--rate_limit_type " + type + " has no effect: the rate is limited in software");
        }
    }

    /** Fixes the schedule for frames of {@code size} bytes. */
    void prepare(int size) {
        double unitsPerFrame = switch (units) {
            case "g" -> size * 8 / 1e9;
            case "M" -> size / (double) (1 << 20);
            default -> 1;
        };
        nanosPerFrame = rate == null ? 0 : unitsPerFrame / rate * 1e9;
    }

    /** Returns {@code usual}, or less where bursts of that size would make a low rate uneven. */
    int burst(int usual) {
        return (int) Math.max(1, Math.min(usual, LONGEST_STEP_NANOS / nanosPerFrame));
    }

    /** Returns whether more may be sent now. If not, it has waited a part of the time. */
    boolean allows(long sent, long elapsedNanos) {
        long early = (long) (sent * nanosPerFrame) - elapsedNanos;
        if (early > SPIN_NANOS) {
            LockSupport.parkNanos(Math.min(early - SPIN_NANOS, LONGEST_STEP_NANOS));
        }
        return early <= 0;
    }
}
