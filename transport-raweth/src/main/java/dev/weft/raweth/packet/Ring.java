package dev.weft.raweth.packet;

import dev.weft.linux.Region;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.stream.IntStream;

/** The slots of one TPACKET_V2 ring, each of which starts with a {@code struct tpacket2_hdr}. */
final class Ring {
    static final int LENGTH = 4;
    static final int CAPTURED_LENGTH = 8;
    static final int MAC_OFFSET = 12;
    static final int VLAN_TAG = 24;
    static final int VLAN_TYPE = 26;
    static final int HEADER_SIZE = 32;

    private static final VarHandle STATUS = MethodHandles.byteBufferViewVarHandle(int[].class, ByteOrder.nativeOrder());

    /** The whole mapping, in the kernel's byte order. */
    final ByteBuffer headers;

    /** The whole mapping again, big-endian, for lending. */
    final ByteBuffer frames;

    private final int[] offsets;
    private final long address;
    private final int fetchedLine;

    @SuppressWarnings("UnusedVariable") // Without it, the compiler would drop the loads of fetch.
    private int fetched;

    /** The kernel allocates a ring in blocks, and no slot crosses from one to the next. */
    record Shape(int slotSize, int blocks) {
        private static final int BLOCK_SIZE = 128 * 1024;
        private static final int FEWEST_SLOTS = 16;
        private static final int CACHE_LINE = 64;

        static Shape of(int bytes, int slotBytes) {
            int slotSize = (slotBytes + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE;
            int fewestBlocks = (FEWEST_SLOTS - 1) / (BLOCK_SIZE / slotSize) + 1;
            return new Shape(slotSize, Math.max(bytes / BLOCK_SIZE, fewestBlocks));
        }

        int slots() {
            return blocks * (BLOCK_SIZE / slotSize);
        }

        int bytes() {
            return blocks * BLOCK_SIZE;
        }

        int offsetOf(int slot) {
            int perBlock = BLOCK_SIZE / slotSize;
            return slot / perBlock * BLOCK_SIZE + slot % perBlock * slotSize;
        }

        /** Returns a {@code struct tpacket_req}. */
        ByteBuffer toRequest() {
            return Sockets.struct(Sockets.SIZEOF_TPACKET_REQ)
                    .putInt(Sockets.TPACKET_REQ__TP_BLOCK_SIZE, BLOCK_SIZE)
                    .putInt(Sockets.TPACKET_REQ__TP_BLOCK_NR, blocks)
                    .putInt(Sockets.TPACKET_REQ__TP_FRAME_SIZE, slotSize)
                    .putInt(Sockets.TPACKET_REQ__TP_FRAME_NR, slots());
        }
    }

    Ring(Region mapping, int start, Shape shape) {
        address = mapping.address();
        fetchedLine = Math.min(Shape.CACHE_LINE, shape.slotSize() / 4);
        headers = mapping.buffer();
        frames = mapping.buffer().order(ByteOrder.BIG_ENDIAN);
        offsets = IntStream.range(0, shape.slots())
                .map(slot -> start + shape.offsetOf(slot))
                .toArray();
    }

    int offsetOf(int slot) {
        return offsets[slot];
    }

    long addressOf(int slot) {
        return address + offsets[slot];
    }

    int previous(int slot) {
        return (slot == 0 ? offsets.length : slot) - 1;
    }

    int next(int slot) {
        return slot + 1 == offsets.length ? 0 : slot + 1;
    }

    /** Starts to load the lines that a small frame fills, so that their cache misses overlap. */
    void fetch(int slot) {
        int at = offsets[slot];
        fetched = headers.get(at + fetchedLine) + headers.get(at + 2 * fetchedLine) + headers.get(at + 3 * fetchedLine);
    }

    int status(int slot) {
        return (int) STATUS.getAcquire(headers, offsets[slot]);
    }

    void setStatus(int slot, int status) {
        STATUS.setRelease(headers, offsets[slot], status);
    }
}
