package dev.weft.ib;

import dev.weft.spi.TransportException;
import dev.weft.verbs.MemoryRegion;
import dev.weft.verbs.VerbsException;
import java.io.IOException;
import java.nio.ByteBuffer;

/**
 * The registered memory that one link does not share: its first receive buffers, and a slot for each position in its
 * send queue. A small message stays in its slot until its request is retired, even if it was sent inline, because
 * some drivers grant inline sends and still read the bytes later.
 */
final class LinkMemory implements AutoCloseable {
    private static final int FIRST_SLOT = Credits.FIRST * Buffers.MESSAGE_SIZE;

    final MemoryRegion region;
    final int slotSize;
    /** Where a byte can be read to that nobody wants. */
    final int sinkOffset;

    private final ByteBuffer bytes;
    private final ByteBuffer view;

    LinkMemory(Adapter adapter, int depth) throws IOException {
        slotSize = adapter.environment.settings().get(IbSettings.INLINE_SIZE);
        sinkOffset = FIRST_SLOT + depth * slotSize;
        try {
            bytes = ByteBuffer.allocateDirect(sinkOffset + 1);
            region = adapter.device.domain.register(bytes, MemoryRegion.Access.LOCAL);
        } catch (VerbsException e) {
            throw adapter.environment.hardware().explain(e);
        } catch (OutOfMemoryError e) {
            throw new TransportException(
                    "there is no direct memory for another link of " + adapter.name(),
                    "raise -XX:MaxDirectMemorySize",
                    e);
        }
        view = bytes.duplicate();
    }

    static int receiveOffset(int buffer) {
        return buffer * Buffers.MESSAGE_SIZE;
    }

    /** Lends the start of a receive buffer, until the next call. */
    ByteBuffer received(int buffer, int length) {
        int offset = receiveOffset(buffer);
        return view.limit(offset + length).position(offset);
    }

    /** Copies the next {@code length} bytes into a slot, consumes them, and returns the slot's offset. */
    int fillSlot(int position, ByteBuffer source, int length) {
        int offset = FIRST_SLOT + position * slotSize;
        bytes.put(offset, source, source.position(), length);
        source.position(source.position() + length);
        return offset;
    }

    /** Only after the pair has been destroyed. */
    @Override
    public void close() {
        Teardown.close(region);
    }
}
