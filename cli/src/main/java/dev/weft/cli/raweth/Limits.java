package dev.weft.cli.raweth;

import dev.weft.cli.CommandFailure;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags that end a run. */
final class Limits {
    private static final int LONGEST_SECONDS = 1_000_000;

    @Option(
            names = {"-n", "--iters"},
            paramLabel = "N",
            description = "Stop after N frames (a client's default, without -D: 1000).")
    @Nullable
    Long frames;

    @Option(
            names = {"-D", "--duration", "--seconds"},
            paramLabel = "SECONDS",
            description = "Stop after this long.")
    @Nullable
    Double seconds;

    long frames(boolean isClient) {
        if (frames == null) {
            return isClient && seconds == null ? 1000 : Long.MAX_VALUE;
        }
        if (frames < 1) {
            throw CommandFailure.usage("-n must be at least 1, not " + frames);
        }
        return frames;
    }

    long nanos() {
        return seconds == null ? Long.MAX_VALUE : toNanos("-D", seconds);
    }

    static long toNanos(String flag, double seconds) {
        if (!(seconds > 0 && seconds <= LONGEST_SECONDS)) {
            throw CommandFailure.usage(flag + " must be above 0 and at most " + LONGEST_SECONDS + ", not " + seconds);
        }
        return (long) (seconds * 1e9);
    }

    static int within(String flag, int value, int min, int max) {
        if (value < min || value > max) {
            throw CommandFailure.usage(flag + " must be from " + min + " to " + max + ", not " + value);
        }
        return value;
    }
}
