package dev.weft.spark.shuffle;

import dev.weft.Block;
import dev.weft.Node;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.UnpooledDirectByteBuf;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/**
 * The memory in which fetched bytes land. Spark's pool gives its chunks back whenever they empty, so each task would fault
 * new pages in, and an RDMA adapter would register each buffer. That pool serves only what one lasting block cannot. Any thread.
 */
final class Buffers {
    static final int COUNT = 128;

    private final ByteBufAllocator pool;
    /** A stack, since the buffer that was used last may still be in the processor's cache. */
    private final Deque<ByteBuffer> free = new ArrayDeque<>();

    Buffers(Node node, ByteBufAllocator pool) {
        this.pool = pool;
        Block memory = node.allocate((long) COUNT * Protocol.PART_SIZE);
        for (int i = 0; i < COUNT; i++) {
            free.add(memory.slice((long) i * Protocol.PART_SIZE, Protocol.PART_SIZE));
        }
    }

    /** Returns an empty buffer with room for {@code size} bytes, at most a part. The caller releases it. */
    ByteBuf take(int size) {
        ByteBuffer memory = size > Protocol.PART_SIZE / 2 ? poll() : null;
        return memory == null ? pool.buffer(size, size) : new Lent(memory).clear();
    }

    synchronized int inUse() {
        return COUNT - free.size();
    }

    private synchronized @Nullable ByteBuffer poll() {
        return free.poll();
    }

    private synchronized void giveBack(ByteBuffer memory) {
        free.push(memory);
    }

    private final class Lent extends UnpooledDirectByteBuf {
        private final ByteBuffer memory;

        Lent(ByteBuffer memory) {
            super(pool, memory, memory.capacity());
            this.memory = memory;
        }

        @Override
        protected void deallocate() {
            super.deallocate();
            giveBack(memory);
        }
    }
}
