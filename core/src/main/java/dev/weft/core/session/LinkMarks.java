package dev.weft.core.session;

import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Remembers how far each lane must have been seen before no link reads a transfer's bytes any more. */
final class LinkMarks {
    private @Nullable Lane[] lanes = new Lane[1];
    private long[] marks = new long[1];
    private int count;

    /** Says that the last frame on {@code lane} is a piece of the transfer. */
    void note(Lane lane) {
        int index = 0;
        while (index < count && !lane.equals(lanes[index])) {
            index++;
        }
        if (index == lanes.length) {
            marks = Arrays.copyOf(marks, 2 * index);
            lanes = Arrays.copyOf(lanes, 2 * index);
        }
        count = Math.max(count, index + 1);
        lanes[index] = lane;
        marks[index] = lane.meter.written();
    }

    /** Returns whether all the pieces have reached the peer, or their links are closed. */
    boolean isClear() {
        while (count > 0 && Objects.requireNonNull(lanes[count - 1]).isPast(marks[count - 1])) {
            lanes[--count] = null;
        }
        return count == 0;
    }

    void forget() {
        Arrays.fill(lanes, null);
        count = 0;
    }
}
