package dev.weft.bench;

import dev.weft.Message;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.io.InputStream;
import org.agrona.DirectBuffer;

/** Reads every byte of a large message, as a receiver would, by copying it through an array that stays in the cache. */
final class Reader {
    /** The size from which a message counts as large. */
    static final int FROM_SIZE = 256 * 1024;

    private final byte[] piece = new byte[16 * 1024];

    void read(Message message) {
        for (int at = 0, size = message.size(); at < size; at += piece.length) {
            message.copyTo(at, piece, 0, Math.min(piece.length, size - at));
        }
    }

    void read(ByteBuf message) {
        while (message.isReadable()) {
            message.readBytes(piece, 0, Math.min(piece.length, message.readableBytes()));
        }
    }

    void read(DirectBuffer buffer, int offset, int size) {
        for (int at = 0; at < size; at += piece.length) {
            buffer.getBytes(offset + at, piece, 0, Math.min(piece.length, size - at));
        }
    }

    /** Returns the message's size. */
    int read(InputStream message) throws IOException {
        int size = 0;
        for (int count; (count = message.read(piece)) > 0; ) {
            size += count;
        }
        return size;
    }
}
