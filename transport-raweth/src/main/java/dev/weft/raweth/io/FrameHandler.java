package dev.weft.raweth.io;

import java.io.IOException;
import java.nio.ByteBuffer;

/** Takes received frames. */
@FunctionalInterface
public interface FrameHandler {
    /**
     * Takes one whole frame, with any VLAN tag in place. The big-endian buffer is lent for this call, and the handler
     * may change its position, its limit and the frame. It may send, but must not poll or close the socket.
     */
    void onFrame(ByteBuffer buffer, int offset, int length) throws IOException;
}
