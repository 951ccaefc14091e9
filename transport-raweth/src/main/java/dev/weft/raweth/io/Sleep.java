package dev.weft.raweth.io;

import dev.weft.linux.HotCall;
import dev.weft.linux.Libc;
import java.io.IOException;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** Lets a thread that has nothing else to wait for sleep on one socket. For one thread at a time. */
public final class Sleep {
    private static final HotCall POLL = HotCall.inLibc("poll");

    private final FrameSocket socket;
    private final ByteBuffer pollDescriptor =
            ByteBuffer.allocateDirect(Libc.SIZEOF_POLLFD).order(ByteOrder.nativeOrder());
    private final long address = Libc.addressOf(pollDescriptor);

    /** Prepares to sleep on {@code socket}, which stays the caller's. */
    public Sleep(FrameSocket socket) {
        this.socket = socket;
    }

    /** Returns when a frame may have come, or after {@code millis}. */
    public void untilFrame(int millis) throws IOException {
        if (socket.arm()) {
            pollDescriptor.putInt(Libc.POLLFD__FD, socket.descriptor()).putShort(Libc.POLLFD__EVENTS, (short)
                    Libc.POLLIN);
            try {
                POLL.call(address, 1, millis);
            } finally {
                Reference.reachabilityFence(pollDescriptor);
            }
        }
    }
}
