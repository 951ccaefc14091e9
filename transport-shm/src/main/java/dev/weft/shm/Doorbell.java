package dev.weft.shm;

import java.io.IOException;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Wakes a peer that has stopped polling. The sleeper stores its wishes in shared memory and then looks at the rings;
 * the other end changes a ring and then looks at the wishes. With a full fence on each side, one sees the other.
 */
final class Doorbell {
    static final long DATA = 1;
    static final long ROOM = 2;

    private static final Logger LOG = LoggerFactory.getLogger(Doorbell.class);

    private final ByteBuffer memory;
    private final int ownIndex;
    private final int peerIndex;
    private final SocketChannel socket;
    private final ByteBuffer scratch;

    /** {@code scratch} is a direct buffer, which the links of one worker may share. */
    Doorbell(Segment segment, int side, SocketChannel socket, ByteBuffer scratch) {
        this.memory = segment.memory;
        this.ownIndex = Segment.wishesIndex(side);
        this.peerIndex = Segment.wishesIndex(1 - side);
        this.socket = socket;
        this.scratch = scratch;
    }

    /** Asks for one ring when any of {@code events} happens; 0 withdraws that. A full fence must follow a request. */
    void wish(long events) {
        Ring.LONGS.setOpaque(memory, ownIndex, events);
    }

    /** Rings if the peer has asked to hear of {@code event}, which has just happened. */
    void announce(long event) {
        VarHandle.fullFence();
        if (((long) Ring.LONGS.getOpaque(memory, peerIndex) & event) != 0) {
            ring();
        }
    }

    private void ring() {
        if ((long) Ring.LONGS.getAndSet(memory, peerIndex, 0L) == 0) {
            return;
        }
        try {
            // If the socket is full, the peer has rings enough to read.
            socket.write(scratch.clear().limit(1));
        } catch (IOException e) {
            LOG.debug("The peer has gone, as the next read will show", e);
        }
    }

    /** Reads the rings that have come, and returns whether the peer is still there. */
    boolean answer() {
        try {
            return socket.read(scratch.clear()) >= 0;
        } catch (IOException e) {
            return false; // A peer that closes with rings unread resets the socket.
        }
    }

    void close() {
        try {
            // A registered channel keeps its descriptor until the next select.
            socket.shutdownOutput();
        } catch (IOException e) {
            LOG.debug("The socket has ended already", e);
        }
        Quietly.close(socket);
    }
}
