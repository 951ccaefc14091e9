package dev.weft.core.memory;

import dev.weft.Block;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.ArrayList;
import java.util.List;

/** Bytes that lie in several buffers, all of one length but for the first and the last. It never changes. Any thread. */
public final class Span {
    private final ByteBuffer[] segments;
    private final int stride;
    /** How much shorter than the stride the first one is. */
    private final int lead;

    private final long size;

    /** Takes over the whole of each of {@code segments}, of which there is at least one. */
    public Span(ByteBuffer... segments) {
        long total = 0;
        int longest = 1;
        for (ByteBuffer segment : segments) {
            total += segment.capacity();
            longest = Math.max(longest, segment.capacity());
        }
        this.segments = segments;
        this.stride = longest;
        this.lead = stride - segments[0].capacity();
        this.size = total;
    }

    /** Maps a range of a file. Segments end at round places in the file, so that no aligned number is cut in two. */
    public static List<ByteBuffer> map(FileChannel file, FileChannel.MapMode mode, long position, long size)
            throws IOException {
        List<ByteBuffer> mapped = new ArrayList<>();
        long end = position + size;
        long from = position;
        do {
            long to = Math.min(end, (from / Block.SEGMENT_SIZE + 1) * Block.SEGMENT_SIZE);
            mapped.add(file.map(mode, from, to - from));
            from = to;
        } while (from < end);
        return mapped;
    }

    public long size() {
        return size;
    }

    public boolean contains(long offset, long length) {
        return offset >= 0 && length >= 0 && offset <= size - length;
    }

    /** Returns the buffer that holds the byte at {@code offset}, for absolute reads and writes. */
    public ByteBuffer segmentAt(long offset) {
        return segments.length == 1 ? segments[0] : segments[(int) ((offset + lead) / stride)];
    }

    /** Returns where that buffer holds it. */
    public int indexOf(long offset) {
        return (int) (offset < stride - lead ? offset : (offset + lead) % stride);
    }

    /** Returns how many bytes from {@code offset} on lie in one buffer. */
    public int runAt(long offset) {
        return segmentAt(offset).capacity() - indexOf(offset);
    }

    /** Returns new views of a range, at least one. */
    public ByteBuffer[] slices(long offset, long length) {
        if (length == 0) {
            return new ByteBuffer[] {segments[0].slice(0, 0)};
        }
        ByteBuffer[] slices =
                new ByteBuffer[(int) ((offset + length - 1 + lead) / stride - (offset + lead) / stride) + 1];
        long at = offset;
        for (int i = 0; i < slices.length; i++) {
            int count = (int) Math.min(runAt(at), offset + length - at);
            slices[i] = segmentAt(at).slice(indexOf(at), count);
            at += count;
        }
        return slices;
    }
}
