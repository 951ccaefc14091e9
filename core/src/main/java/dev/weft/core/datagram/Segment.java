package dev.weft.core.datagram;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** The payload of one numbered packet, kept until it is acknowledged or its turn comes. A node of a linked list. */
final class Segment {
    /** What the sender knows of a segment. */
    enum State {
        UNSENT,
        IN_FLIGHT,
        LOST,
        ARRIVED
    }

    final byte[] bytes;
    final ByteBuffer view;
    int length;
    int sequence;
    State state = State.UNSENT;
    long stamp;
    boolean isRepeat;
    boolean wasDeclaredLost;

    @Nullable
    Segment next;

    Segment(int capacity) {
        bytes = new byte[capacity];
        view = ByteBuffer.wrap(bytes);
    }
}
