package dev.weft.cli.load;

import dev.weft.Message;
import java.util.Map;
import java.util.TreeMap;

/** Checks that messages numbered from 0 arrive once, in order and intact. For one thread at a time. */
final class Verifier {
    // A message from a gap that is no longer remembered counts as lost and as duplicated.
    private static final int MAX_GAPS = 65_536;

    private final Numbered payload;
    private final TreeMap<Long, Long> gapEndsByStart = new TreeMap<>();
    private long expected;
    private long missing;
    private long duplicated;
    private long reordered;
    private long corrupt;

    Verifier(int size) {
        payload = new Numbered(size);
    }

    /** Judges the next message. It allocates nothing while all is well. */
    void check(Message message) {
        long number = message.size() < Long.BYTES ? expected : message.getLong(0);
        if (number < 0 || !payload.matches(message, number)) {
            corrupt++;
            expected++;
        } else if (number >= expected) {
            missing += number - expected;
            rememberGap(expected, number);
            expected = number + 1;
        } else {
            arrivedLate(number);
        }
    }

    /** Returns the faults so far, given that {@code sent} messages should have come by now. */
    Faults faults(long sent) {
        return new Faults(missing + Math.max(0, sent - expected), duplicated, reordered, corrupt);
    }

    private void arrivedLate(long number) {
        Map.Entry<Long, Long> gap = gapEndsByStart.floorEntry(number);
        if (gap == null || number >= gap.getValue()) {
            duplicated++;
            return;
        }
        reordered++;
        missing--;
        gapEndsByStart.remove(gap.getKey());
        rememberGap(gap.getKey(), number);
        rememberGap(number + 1, gap.getValue());
    }

    private void rememberGap(long start, long end) {
        if (start < end && gapEndsByStart.size() < MAX_GAPS) {
            gapEndsByStart.put(start, end);
        }
    }
}
