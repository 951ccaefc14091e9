package dev.weft;

import java.nio.ByteBuffer;

/**
 * Room for one message in a connection's own memory, which starts as zeros. Fill it and {@link #commit} it before the
 * callback or task returns, and before any other call to that connection. After that, or on another thread, every method
 * may throw {@link IllegalStateException}, and nothing is sent. To give a claim up, just drop it. The object is used again
 * for the connection's next claim. Numbers are big-endian. An offset outside the message throws {@link
 * IndexOutOfBoundsException}. Only Weft implements this interface.
 */
public interface Claim {
    /** Writes one byte, and returns this claim. */
    Claim putByte(int offset, byte value);

    /** Writes four bytes, and returns this claim. */
    Claim putInt(int offset, int value);

    /** Writes eight bytes, and returns this claim. */
    Claim putLong(int offset, long value);

    /** Copies from the caller's array, and returns this claim. */
    Claim put(int offset, byte[] source, int sourceOffset, int length);

    /** Copies the remaining bytes of {@code source}, whose position does not move, and returns this claim. */
    Claim put(int offset, ByteBuffer source);

    /** Sends the message. It returns {@link SendResult#CLOSED} if another thread has closed the connection meanwhile. */
    SendResult commit();
}
