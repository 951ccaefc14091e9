package dev.weft.spark.shuffle;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.network.buffer.ManagedBuffer;
import org.apache.spark.network.buffer.NettyManagedBuffer;

/** Makes each block a view of the parts that it came in. */
final class MemoryReceiver implements Receiver {
    private final List<ByteBuf> parts = new ArrayList<>();

    @Override
    public boolean blocks() {
        return false;
    }

    @Override
    public void begin(long size) {
        if (size > Integer.MAX_VALUE) {
            throw new IllegalArgumentException("a block of " + size + " bytes does not fit into one buffer; lower"
                    + " spark.network.maxRemoteBlockSizeFetchToMem, so that it is fetched to disk");
        }
    }

    @Override
    public void add(ByteBuf bytes) {
        parts.add(bytes.retain());
    }

    @Override
    public ManagedBuffer finish() {
        ByteBuf block = Unpooled.wrappedBuffer(parts.toArray(ByteBuf[]::new));
        parts.clear();
        return new NettyManagedBuffer(block);
    }

    @Override
    public boolean isWanted() {
        return true;
    }

    @Override
    public void discard() {
        parts.forEach(ByteBuf::release);
        parts.clear();
    }
}
