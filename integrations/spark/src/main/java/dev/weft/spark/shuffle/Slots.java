package dev.weft.spark.shuffle;

import dev.weft.Block;
import dev.weft.Node;
import dev.weft.spark.shuffle.Protocol.Piece;
import java.nio.ByteBuffer;
import java.util.BitSet;

/** The memory from which an executor's peers get pieces. A piece takes a run of slots. Any thread. */
final class Slots {
    static final int COUNT = 512;

    private final Block memory;
    private final BitSet taken = new BitSet(COUNT);
    private int holders;

    /** Slots that follow each other. */
    record Run(int first, int count) {
        static final Run NONE = new Run(Piece.NO_SLOT, 0);

        int bytes() {
            return count * Protocol.SLOT_SIZE;
        }
    }

    Slots(Node node) {
        memory = node.allocate((long) COUNT * Protocol.SLOT_SIZE);
    }

    Block memory() {
        return memory;
    }

    synchronized int inUse() {
        return taken.cardinality();
    }

    ByteBuffer view(Piece piece) {
        return memory.slice(piece.slotOffset(), piece.size());
    }

    /** Returns the first run of that length, or else the longest. Low slots are the likeliest to be in the processor's cache. */
    private Run find(int wanted) {
        Run best = Run.NONE;
        for (int first = taken.nextClearBit(0); first < COUNT && best.count() < wanted; ) {
            int next = taken.nextSetBit(first);
            int end = next < 0 ? COUNT : next;
            if (end - first > best.count()) {
                best = new Run(first, Math.min(wanted, end - first));
            }
            first = taken.nextClearBit(end);
        }
        return best;
    }

    private static int countFor(int bytes) {
        return (bytes + Protocol.SLOT_SIZE - 1) / Protocol.SLOT_SIZE;
    }

    /** What one peer holds: at most an equal share, and twice what it leaves free for the others. */
    final class Share {
        private int held;

        /** Returns room for as many of {@code bytes} as the peer may have, which can be none. */
        Run take(int bytes) {
            synchronized (Slots.this) {
                int equal = held == 0 ? Math.max(1, COUNT / (holders + 1)) : COUNT / holders - held;
                int spare = (2 * (COUNT - inUse()) - held + 2) / 3;
                Run run = find(Math.min(countFor(bytes), Math.min(equal, spare)));
                if (run.count() > 0) {
                    taken.set(run.first(), run.first() + run.count());
                    holders += held == 0 ? 1 : 0;
                    held += run.count();
                }
                return run;
            }
        }

        void release(Piece piece) {
            synchronized (Slots.this) {
                int count = countFor(piece.size());
                taken.clear(piece.slot(), piece.slot() + count);
                held -= count;
                holders -= held == 0 ? 1 : 0;
            }
        }
    }
}
