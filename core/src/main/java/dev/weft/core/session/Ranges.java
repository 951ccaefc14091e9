package dev.weft.core.session;

import java.net.ProtocolException;
import java.util.Arrays;

/** Some byte ranges of one transfer, sorted and apart from each other. */
final class Ranges {
    /** Lanes that overtake each other leave about one hole for each piece under way. */
    private static final int MOST = 1024;

    /** Starts and ends, in turn. */
    private int[] bounds = new int[2];

    private int count;

    int count() {
        return count;
    }

    boolean isEmpty() {
        return count == 0;
    }

    int start(int range) {
        return bounds[2 * range];
    }

    int end(int range) {
        return bounds[2 * range + 1];
    }

    /** Makes it hold the bytes from 0 to {@code end}. */
    void reset(int end) {
        bounds[0] = 0;
        bounds[1] = end;
        count = end > 0 ? 1 : 0;
    }

    /** Adds a range that lies behind all the others. */
    void append(int start, int end) throws ProtocolException {
        if (count > 0 && start < end(count - 1)) {
            throw new ProtocolException("the peer asked twice for the same part of a message");
        }
        if (count > 0 && start == end(count - 1)) {
            bounds[2 * count - 1] = end;
        } else {
            insert(count, start, end);
        }
    }

    /** Takes out a range that lies inside one of these. */
    void remove(int start, int end) throws ProtocolException {
        int range = 0;
        while (range < count && end(range) < end) {
            range++;
        }
        if (range == count || start < start(range)) {
            throw new ProtocolException("the peer sent the same part of a message twice");
        }
        if (start > start(range)) {
            insert(range, start(range), start);
            range++;
        }
        advance(range, end);
    }

    /** Takes {@code length} bytes off the start of the first range. */
    void takeFirst(int length) {
        advance(0, start(0) + length);
    }

    private void advance(int range, int newStart) {
        bounds[2 * range] = newStart;
        if (newStart == end(range)) {
            count--;
            System.arraycopy(bounds, 2 * range + 2, bounds, 2 * range, 2 * (count - range));
        }
    }

    private void insert(int range, int start, int end) throws ProtocolException {
        if (count == MOST) {
            throw new ProtocolException("the peer cut a message into more than " + MOST + " separate parts");
        }
        if (2 * count == bounds.length) {
            bounds = Arrays.copyOf(bounds, 2 * bounds.length);
        }
        System.arraycopy(bounds, 2 * range, bounds, 2 * range + 2, 2 * (count - range));
        bounds[2 * range] = start;
        bounds[2 * range + 1] = end;
        count++;
    }
}
