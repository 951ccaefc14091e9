package dev.weft.spark.shuffle;

import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.Arrays;
import java.util.List;
import org.apache.spark.network.buffer.FileSegmentManagedBuffer;

/** Ranges of files, end to end. It is immutable, and holds no file open. */
final class FileStream {
    private final List<FileSegmentManagedBuffer> blocks;
    /** Where each block starts, and then where the last one ends. */
    private final long[] starts;

    FileStream(List<FileSegmentManagedBuffer> blocks) {
        this.blocks = blocks;
        starts = new long[blocks.size() + 1];
        for (int i = 0; i < blocks.size(); i++) {
            starts[i + 1] = starts[i] + blocks.get(i).size();
        }
    }

    long size() {
        return starts[blocks.size()];
    }

    long[] blockSizes() {
        return blocks.stream().mapToLong(FileSegmentManagedBuffer::size).toArray();
    }

    /** Returns the length of the piece at {@code offset}. */
    int pieceSize(long offset, int room) {
        int found = Arrays.binarySearch(starts, Math.min(size(), offset + Protocol.GOOD_PIECE_SIZE));
        return (int) Math.min(room, starts[found >= 0 ? found : -found - 1] - offset);
    }

    /** Fills {@code into} with the bytes from {@code offset} on. It waits for the disk. */
    void read(long offset, ByteBuffer into) throws IOException {
        int found = Arrays.binarySearch(starts, offset);
        for (int i = found >= 0 ? found : -found - 2; into.hasRemaining(); i++) {
            int size = (int) Math.min(into.remaining(), starts[i + 1] - offset);
            read(blocks.get(i), offset - starts[i], into.slice(into.position(), size));
            into.position(into.position() + size);
            offset += size;
        }
    }

    private static void read(FileSegmentManagedBuffer block, long offset, ByteBuffer into) throws IOException {
        try (FileChannel file = FileChannel.open(block.getFile().toPath())) {
            while (into.hasRemaining()) {
                if (file.read(into, block.getOffset() + offset + into.position()) < 0) {
                    throw new EOFException(block.getFile() + " is shorter than its index says");
                }
            }
        }
    }
}
