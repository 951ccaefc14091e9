package dev.weft.core.session;

import dev.weft.ErrorCode;
import dev.weft.Part;
import dev.weft.core.link.Channel;
import dev.weft.core.memory.BufferPool;
import dev.weft.core.memory.Chunk;
import java.nio.ByteBuffer;

/** Writes the pieces of a borrowed file. Every method throws {@link ErrorCode#BAD_BUFFER} if the file cannot be read. */
final class FilePieces {
    /** It stays in the cache, and little is read twice when the link takes only a part. */
    private static final int STAGED_BYTES = 64 << 10;

    private FilePieces() {}

    /**
     * Writes from {@code index} of the range on, until the channel is blocked, and returns how many bytes it took.
     *
     * @param mark what {@link FileLeases#lend} said of the piece
     */
    static int write(Channel channel, Part.FileRange range, int index, int length, int mark) {
        if (channel.isBlocked()) {
            return 0;
        }
        if (!FileLeases.isLease(mark)) {
            return writeCopies(channel, range, index, length);
        }
        int written = channel.writeFile(range.file(), range.position() + index, length);
        if (written < length) {
            // A file that has been truncated or closed looks like a link that is full or broken.
            read(range, index + written, 1);
        }
        return written;
    }

    static ByteBuffer read(Part.FileRange range, int index, int length) {
        ByteBuffer copy = ByteBuffer.allocate(length);
        Gathered.read(range, range.position() + index, copy);
        return copy.flip();
    }

    private static int writeCopies(Channel channel, Part.FileRange range, int index, int length) {
        BufferPool pool = channel.port().memory().pool();
        Chunk staging = pool.take(STAGED_BYTES);
        try {
            int written = 0;
            while (written < length && !channel.isBlocked()) {
                ByteBuffer bytes = staging.view(0, Math.min(length - written, STAGED_BYTES));
                Gathered.read(range, range.position() + index + written, bytes);
                channel.write(bytes.flip());
                written += bytes.position();
            }
            return written;
        } finally {
            pool.give(staging);
        }
    }
}
