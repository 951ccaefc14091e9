package dev.weft.ib;

import dev.weft.Settings;
import dev.weft.verbs.MemoryRegion;
import dev.weft.verbs.ProtectionDomain;
import dev.weft.verbs.VerbsException;
import java.nio.ByteBuffer;

/** One adapter's registered memory, to which peers have no access. A buffer is named by its offset. */
final class Buffers {
    /** The most bytes in one send. Part of the wire protocol, as every receiver must have room for them. */
    static final int MESSAGE_SIZE = 8 << 10;

    static final int BOUNCE_SIZE = 64 << 10;

    /** The unit of {@code ib.read-buffers}. */
    private static final int READ_SIZE = 256 << 10;

    private static final int PAGE = 4096;

    final MemoryRegion region;
    final ByteBuffer bytes;
    final Pool receives;
    final Pool sends;
    /** For the gets and puts whose own buffers are not registered. */
    final Pool bounces;

    private final ByteBuffer view;

    Buffers(ProtectionDomain domain, Settings settings) throws VerbsException {
        int size = bytesNeeded(settings);
        bytes = ByteBuffer.allocateDirect(size + PAGE).alignedSlice(PAGE).slice(0, size);
        view = bytes.duplicate();
        int receiveCount = settings.get(IbSettings.RECEIVE_DEPTH);
        receives = new Pool(0, receiveCount, MESSAGE_SIZE);
        int start = receiveCount * MESSAGE_SIZE;
        int sendCount = settings.get(IbSettings.SEND_BUFFERS);
        sends = new Pool(start, sendCount, MESSAGE_SIZE);
        int bounceCount = settings.get(IbSettings.READ_BUFFERS) * (READ_SIZE / BOUNCE_SIZE);
        bounces = new Pool(start + sendCount * MESSAGE_SIZE, bounceCount, BOUNCE_SIZE);
        region = domain.register(bytes, MemoryRegion.Access.LOCAL);
    }

    static int bytesNeeded(Settings settings) {
        return (settings.get(IbSettings.RECEIVE_DEPTH) + settings.get(IbSettings.SEND_BUFFERS)) * MESSAGE_SIZE
                + settings.get(IbSettings.READ_BUFFERS) * READ_SIZE;
    }

    /** Returns the one view, moved to these bytes. */
    ByteBuffer view(int offset, int length) {
        return view.limit(offset + length).position(offset);
    }

    /** Equal buffers that links share. */
    static final class Pool {
        final int bufferSize;
        private final int[] free;
        private int count;

        private Pool(int start, int buffers, int size) {
            bufferSize = size;
            free = new int[buffers];
            for (; count < buffers; count++) {
                free[count] = start + count * size;
            }
        }

        /** A link may hold no more than is left, so that one whose peer has stopped cannot starve the others. */
        boolean allows(int alreadyHeld) {
            return alreadyHeld < count;
        }

        int take() {
            return free[--count];
        }

        void give(int buffer) {
            free[count++] = buffer;
        }
    }
}
