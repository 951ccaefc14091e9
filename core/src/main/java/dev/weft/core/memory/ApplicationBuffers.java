package dev.weft.core.memory;

import dev.weft.ErrorCode;
import dev.weft.WeftException;
import java.nio.ByteBuffer;

/**
 * Touches the application's buffers, which may be views of a closed arena or of a file that has been truncated. Every
 * method throws {@link ErrorCode#BAD_BUFFER} for such a one.
 *
 * <p>The JVM skips an access that faults and raises its error only later, on JDK 17 at the thread's next call into the
 * runtime. By then wrong bytes could have left, and the error would hit whatever code was running.
 */
public final class ApplicationBuffers {
    private static final long MARK = 0x9e37_79b9_7f4a_7ca5L;

    @SuppressWarnings({"FieldCanBeFinal", "NonFinalStaticField"}) // A constant would be compiled away.
    private static volatile int zero;

    private ApplicationBuffers() {}

    /** Checks that a buffer, which is not empty, can be read up to its end. */
    public static void check(ByteBuffer buffer) {
        check(buffer, buffer.capacity() - 1);
    }

    /** Checks that the byte at {@code index} can be read. */
    public static void check(ByteBuffer buffer, int index) {
        if (buffer.isDirect() || !buffer.hasArray()) {
            try {
                raisePendingFault(buffer.get(index));
            } catch (RuntimeException | InternalError e) {
                throw fault(e);
            }
        }
    }

    /** Copies out of the application's {@code source}, and allocates nothing. */
    public static void read(ByteBuffer source, int from, ByteBuffer target, int at, int length) {
        // A copy that faults never reaches its end, so a mark there shows it for less than a call into the runtime.
        try {
            if (length >= Long.BYTES) {
                int last = at + length - Long.BYTES;
                target.putLong(last, MARK).put(at, source, from, length);
                if (target.getLong(last) == MARK) {
                    raisePendingFault(0);
                }
            } else if (length > 0) {
                int last = at + length - 1;
                target.put(last, (byte) MARK).put(at, source, from, length);
                if (target.get(last) == (byte) MARK) {
                    raisePendingFault(0);
                }
            }
        } catch (RuntimeException | InternalError e) {
            throw fault(e);
        }
    }

    /** Copies into the application's {@code target}. */
    public static void write(ByteBuffer source, int from, ByteBuffer target, int at, int length) {
        try {
            target.put(at, source, from, length);
            if (target.isDirect()) {
                raisePendingFault(0);
            }
        } catch (RuntimeException | InternalError e) {
            throw fault(e);
        }
    }

    /** Making an array of arrays is always a call into the runtime. Using {@code read} keeps that read alive. */
    private static int raisePendingFault(int read) {
        return new byte[read & zero][zero].length;
    }

    private static WeftException fault(Throwable cause) {
        return new WeftException(
                ErrorCode.BAD_BUFFER,
                "the application's buffer cannot be used"
                        + (cause instanceof InternalError
                                ? "; it may map a file that has been truncated"
                                : "; its arena may be closed, or confined to another thread"),
                cause);
    }
}
