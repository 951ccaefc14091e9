package dev.weft.core.memory;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The bytes of one large message: in pooled chunks, each taken when it is first needed, or in a buffer of the
 * application's. It can be used again after {@link #release}. One thread at a time.
 */
public final class MessageBuffer {
    private final BufferPool pool;
    private @Nullable Chunk[] chunks = new Chunk[1];
    private @Nullable Chunk borrowed;
    private int size;

    public MessageBuffer(BufferPool pool) {
        this.pool = pool;
    }

    /** Returns the pooled memory that a whole message takes. */
    public static long footprint(int size) {
        int rest = size % BufferPool.LARGEST;
        return (long) (size / BufferPool.LARGEST) * BufferPool.footprint(BufferPool.LARGEST)
                + (rest == 0 ? 0 : BufferPool.footprint(rest));
    }

    public void usePool(int size) {
        int count = (size - 1) / BufferPool.LARGEST + 1;
        if (chunks.length < count) {
            chunks = new Chunk[count];
        }
        this.size = size;
    }

    /** Uses the whole of {@code bytes} in place of any chunks. */
    public void borrow(ByteBuffer bytes) {
        borrow(Chunk.borrow(bytes));
    }

    /** Uses one borrowed chunk in place of any others. */
    public void borrow(Chunk chunk) {
        release();
        borrowed = chunk;
    }

    /** Like {@link #borrow(ByteBuffer)}, for one buffer after the other. */
    public void borrow(ByteBuffer[] parts) {
        borrow(parts[0]);
        Chunk last = Objects.requireNonNull(borrowed);
        for (int i = 1; i < parts.length; i++) {
            Chunk next = Chunk.borrow(parts[i]);
            next.offset = last.offset + last.length();
            last.next = next;
            last = next;
        }
    }

    /** Returns the application's first buffer, if that is what it uses. */
    public @Nullable ByteBuffer borrowed() {
        return borrowed == null ? null : borrowed.data;
    }

    /** Returns whether it uses a range of the application's file. */
    public boolean borrowsFile() {
        return borrowed != null && borrowed.file != null;
    }

    /** Returns the chunk that holds, or will hold, the byte at {@code offset}. */
    public Chunk chunkAt(int offset) {
        Chunk lent = borrowed;
        if (lent != null) {
            while (lent.next != null && offset >= lent.next.offset) {
                lent = lent.next;
            }
            return lent;
        }
        int slot = offset / BufferPool.LARGEST;
        Chunk chunk = chunks[slot];
        if (chunk == null) {
            int length = Math.min(BufferPool.LARGEST, size - slot * BufferPool.LARGEST);
            chunk = pool.take(length);
            chunk.offset = (long) slot * BufferPool.LARGEST;
            chunk.start = BufferPool.HEADROOM;
            chunk.end = chunk.start + length;
            chunks[slot] = chunk;
        }
        return chunk;
    }

    /** Links the chunks of a complete message, and returns the first. */
    public Chunk linked() {
        for (int slot = 1; (long) slot * BufferPool.LARGEST < size; slot++) {
            Objects.requireNonNull(chunks[slot - 1]).next = chunks[slot];
        }
        return chunkAt(0);
    }

    public void release() {
        for (int slot = 0; (long) slot * BufferPool.LARGEST < size; slot++) {
            Chunk chunk = chunks[slot];
            if (chunk != null) {
                chunks[slot] = null;
                pool.give(chunk);
            }
        }
        borrowed = null;
        size = 0;
    }

    BufferPool pool() {
        return pool;
    }

    /** Returns the pooled chunks of a complete message. */
    List<Chunk> chunks() {
        List<Chunk> all = new ArrayList<>();
        for (long offset = 0; offset < size; offset += BufferPool.LARGEST) {
            all.add(chunkAt((int) offset));
        }
        return all;
    }

    /** Like {@link #release}, for chunks that another has taken over. */
    void forgetChunks() {
        Arrays.fill(chunks, null);
        size = 0;
    }
}
