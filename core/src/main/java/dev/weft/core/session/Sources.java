package dev.weft.core.session;

import dev.weft.Message;
import dev.weft.core.memory.ApplicationBuffers;
import dev.weft.core.memory.Chunk;
import java.nio.ByteBuffer;
import java.util.Arrays;

/** Copies out of what an application can send: a {@code ByteBuffer}, a {@code byte[]}, a {@link Message} or {@link Gathered} parts. */
final class Sources {
    private Sources() {}

    static void copy(Object source, int from, Chunk target, int at, int length) {
        if (source instanceof ByteBuffer buffer) {
            ApplicationBuffers.read(buffer, from, target.data, at, length);
        } else if (source instanceof byte[] array) {
            target.data.put(at, array, from, length);
        } else if (source instanceof Gathered parts) {
            parts.copy(from, target.data, at, length);
        } else {
            ((Message) source).copyTo(from, target.view(at, at + length), length);
        }
    }

    static byte[] toArray(Object source, int from, int length) {
        if (source instanceof byte[] array) {
            return Arrays.copyOfRange(array, from, from + length);
        }
        byte[] copy = new byte[length];
        if (source instanceof ByteBuffer buffer && buffer.isDirect()) {
            ApplicationBuffers.read(buffer, from, ByteBuffer.wrap(copy), 0, length);
        } else if (source instanceof ByteBuffer buffer) {
            buffer.get(from, copy);
        } else if (source instanceof Gathered parts) {
            parts.copy(from, ByteBuffer.wrap(copy), 0, length);
        } else {
            ((Message) source).copyTo(from, copy, 0, length);
        }
        return copy;
    }
}
