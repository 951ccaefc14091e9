package dev.weft.spark.shuffle;

import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import org.apache.spark.network.buffer.ManagedBuffer;

/** Puts the parts of a stream in order, and cuts them into blocks. For one thread at a time. */
final class Assembler {
    private final List<String> names;
    private final Receiver receiver;
    private final BiConsumer<String, ManagedBuffer> onBlock;
    private final Map<Long, Arrival> early = new HashMap<>();

    private long[] sizes = {};
    private long offset;
    private int block;
    /** What the receiver's block still lacks; 0 between blocks. */
    private long missing;

    private boolean isEnded;

    private record Arrival(ByteBuf bytes, Runnable onUsed) {
        void release() {
            bytes.release();
            onUsed.run();
        }
    }

    /** {@code onBlock} retains a block that it wants to keep. */
    Assembler(List<String> names, Receiver receiver, BiConsumer<String, ManagedBuffer> onBlock) {
        this.names = names;
        this.receiver = receiver;
        this.onBlock = onBlock;
    }

    /** Comes before the first part. */
    void expect(long[] blockSizes) {
        sizes = blockSizes;
    }

    /** Takes a part over, and runs {@code onUsed} once that no longer waits here. After an exception, call {@link #end}. */
    void add(long partOffset, ByteBuf bytes, Runnable onUsed) throws IOException {
        Arrival arrival = new Arrival(bytes, onUsed);
        if (isEnded) {
            arrival.release();
            return;
        }
        early.put(partOffset, arrival);
        while ((arrival = early.remove(offset)) != null) {
            try {
                offset += arrival.bytes().readableBytes();
                cut(arrival.bytes());
            } finally {
                arrival.release();
            }
        }
    }

    private void cut(ByteBuf bytes) throws IOException {
        while (block < sizes.length && receiver.isWanted() && (bytes.isReadable() || sizes[block] == 0)) {
            if (missing == 0) {
                missing = sizes[block];
                receiver.begin(missing);
            }
            int size = (int) Math.min(missing, bytes.readableBytes());
            receiver.add(bytes.readSlice(size));
            missing -= size;
            if (missing == 0) {
                ManagedBuffer whole = receiver.finish();
                try {
                    onBlock.accept(names.get(block++), whole);
                } finally {
                    whole.release();
                }
            }
        }
    }

    /** Releases all that it holds, and what comes later. Returns the blocks that are still owed. */
    List<String> end() {
        boolean isOwing = !isEnded && receiver.isWanted();
        isEnded = true;
        early.values().forEach(Arrival::release);
        early.clear();
        receiver.discard();
        return isOwing ? names.subList(block, names.size()) : List.of();
    }
}
