package dev.weft.spark.shuffle;

import dev.weft.Block;
import dev.weft.Node;
import dev.weft.spark.shuffle.Protocol.Piece;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;

/** The memory from which an executor's peers get pieces. Any thread. */
final class Slots {
    static final int COUNT = 64;

    private final Block memory;
    /** A stack, since the slot that was used last may still be in the processor's cache. */
    private final Deque<Integer> free = new ArrayDeque<>();

    Slots(Node node) {
        memory = node.allocate((long) COUNT * Protocol.MAX_PIECE_SIZE);
        for (int slot = 0; slot < COUNT; slot++) {
            free.add(slot);
        }
    }

    Block memory() {
        return memory;
    }

    /** Returns a slot for a peer that has {@code held} already, or none if that is as many as are left for the others. */
    synchronized int take(int held) {
        return held < free.size() ? free.pop() : Piece.NO_SLOT;
    }

    synchronized void release(int slot) {
        free.push(slot);
    }

    synchronized int inUse() {
        return COUNT - free.size();
    }

    ByteBuffer view(Piece piece) {
        return memory.slice(piece.slotOffset(), piece.size());
    }
}
