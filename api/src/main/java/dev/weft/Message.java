package dev.weft;

import java.nio.ByteBuffer;

/**
 * A read-only view of a received message, lent for one call of {@link MessageHandler#onMessage} or {@code onCall}. Outside that
 * callback, or on another thread, every method throws {@link IllegalStateException}. The view object is used again
 * for the connection's next message, so copy or {@linkplain #retain retain} what you keep. Numbers are big-endian. An offset outside the message
 * throws {@link IndexOutOfBoundsException}. Only Weft implements this interface.
 */
public interface Message {
    /** Returns the length in bytes. */
    int size();

    /** Returns the byte at {@code offset}. */
    byte getByte(int offset);

    /** Returns the four bytes at {@code offset}. */
    int getInt(int offset);

    /** Returns the eight bytes at {@code offset}. */
    long getLong(int offset);

    /** Copies {@code length} bytes, from {@code offset} on, into the caller's array. */
    void copyTo(int offset, byte[] target, int targetOffset, int length);

    /** Copies {@code length} bytes, from {@code offset} on, to the position of {@code target}, and advances it. */
    void copyTo(int offset, ByteBuffer target, int length);

    /** Returns a copy of the whole message. */
    byte[] toByteArray();

    /**
     * Keeps the message beyond the callback, until the result is closed. One of more than 32 KiB is not copied. While
     * retained messages take much of the node's memory, connections that hold some get no more until they close them.
     */
    Payload retain();
}
