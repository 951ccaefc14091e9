package dev.weft.core.memory;

import dev.weft.Part;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** A stretch of a stream or a message, in a pooled buffer or in one that the application lent. */
public final class Chunk {
    /** For absolute reads and writes; its position and limit never change. */
    public final ByteBuffer data;

    /** The same bytes, for links, which move the position and limit. */
    public final ByteBuffer view;

    /** Where the bytes are if they are in a borrowed file. {@link #data} is then empty. */
    public Part.@Nullable FileRange file;

    final int sizeClass;

    /** The index of the first byte in use. */
    public int start;

    /** The index after the last byte in use. */
    public int end;

    /** The place in the stream or message of the byte at {@link #start}. */
    public long offset;

    public @Nullable Chunk next;

    Chunk(ByteBuffer data, int sizeClass) {
        this.data = data;
        this.view = data.duplicate();
        this.sizeClass = sizeClass;
    }

    /** Returns a full chunk over the whole of {@code bytes}. */
    public static Chunk borrow(ByteBuffer bytes) {
        Chunk chunk = new Chunk(bytes, -1);
        chunk.end = bytes.capacity();
        return chunk;
    }

    /** Returns a full chunk over a range of a file, for sending only. */
    public static Chunk borrow(Part.FileRange range) {
        Chunk chunk = new Chunk(ByteBuffer.allocate(0), -1);
        chunk.file = range;
        chunk.end = range.size();
        return chunk;
    }

    public boolean isBorrowed() {
        return sizeClass < 0;
    }

    /** Returns what it counts for in a budget. */
    public int footprint() {
        return isBorrowed() ? 0 : data.capacity();
    }

    /** Returns the index of the byte that has this place in the stream or message. */
    public int indexOf(long place) {
        return start + (int) (place - offset);
    }

    public boolean isSmallest() {
        return sizeClass == 0;
    }

    public int length() {
        return end - start;
    }

    public int room() {
        return data.capacity() - end;
    }

    /** Returns {@link #view}, set to a range of indexes. */
    public ByteBuffer view(int from, int to) {
        return view.limit(to).position(from);
    }
}
