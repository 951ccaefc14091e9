package dev.weft.cli.raweth;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.weft.cli.Units;
import java.util.Locale;

/**
 * The frames that {@code bw} has moved in one direction. Sizes count the FCS.
 *
 * @param untimed how many of them came before {@code nanos} began
 */
record Tally(long frames, long bytes, long untimed, long nanos) {
    static final Tally NONE = new Tally(0, 0, 0, 0);

    double framesPerSecond() {
        return nanos > 0 ? (frames - untimed) * 1e9 / nanos : 0;
    }

    double bytesPerSecond() {
        return frames == 0 ? 0 : framesPerSecond() * bytes / frames;
    }

    String describe(boolean gigabits) {
        return Units.count(frames) + " frames in " + Units.time(nanos) + ": "
                + rates(framesPerSecond(), bytesPerSecond(), gigabits);
    }

    static String rates(double framesPerSecond, double bytesPerSecond, boolean gigabits) {
        return Units.count(Math.round(framesPerSecond)) + " frames/s, "
                + (gigabits
                        ? String.format(Locale.ROOT, "%.3f Gb/s", bytesPerSecond * 8 / 1e9)
                        : Units.bandwidth(bytesPerSecond));
    }

    ObjectNode addTo(ObjectNode json) {
        return json.put("frames", frames)
                .put("bytes", bytes)
                .put("seconds", nanos / 1e9)
                .put("framesPerSecond", Math.round(framesPerSecond()))
                .put("bytesPerSecond", Math.round(bytesPerSecond()));
    }
}
