package dev.weft.core.wire;

import dev.weft.ErrorCode;
import java.util.List;

/** The records of calls and remote accesses. {@code docs/wire-protocol.md} has the whole format. */
public final class OperationRecords {
    /** Set in the length of such a record. */
    public static final int MARK = 1 << 30;

    /** The kind, the flags, the slot and a value. */
    public static final int HEAD_SIZE = 8;

    /** The id and the eager part of a payload that travels as a transfer. */
    public static final int ANNOUNCEMENT_SIZE = 12;

    /** The largest payload that fits in a record of any kind. */
    public static final int MAX_INLINE = Records.MAX_INLINE - 64;

    /** Their transfers are numbered from here, above any place in the stream. */
    public static final long FIRST_TRANSFER = 1L << 62;

    public static final int CALL = 1;
    public static final int GET = 2;
    public static final int PUT = 3;
    public static final int FETCH_ADD = 4;
    public static final int COMPARE_AND_SET = 5;
    public static final int REPLY = 6;
    public static final int FAILURE = 7;
    public static final int CANCEL = 8;
    /** Takes back a reply whose transfer may not be complete. */
    public static final int WITHDRAW = 9;

    /** The flag that says that the payload is a transfer. */
    public static final int LARGE = 1;

    /** The flag of a get or a put that was accepted for a link, and so is served even while the connection is closing. */
    public static final int RESUMED = 2;

    /** The value of a {@link #FAILURE} is a place in this list. */
    private static final List<ErrorCode> FAILURES =
            List.of(ErrorCode.CALL_FAILED, ErrorCode.ACCESS_DENIED, ErrorCode.CLOSED);

    private OperationRecords() {}

    public static long head(int kind, int flags, int slot, int value) {
        return (long) kind << 56 | (long) flags << 48 | (long) slot << 32 | Integer.toUnsignedLong(value);
    }

    public static int kindOf(long head) {
        return (int) (head >>> 56);
    }

    public static boolean isLarge(long head) {
        return (head >>> 48 & LARGE) != 0;
    }

    public static boolean isResumed(long head) {
        return (head >>> 48 & RESUMED) != 0;
    }

    public static int slotOf(long head) {
        return (int) (head >>> 32) & 0xffff;
    }

    /** Returns how many {@code i64} fields follow the head. */
    public static int fieldsOf(int kind) {
        return switch (kind) {
            case WITHDRAW -> 1;
            case GET, PUT -> 2;
            case FETCH_ADD -> 3;
            case COMPARE_AND_SET -> 4;
            default -> 0;
        };
    }

    public static int valueOf(ErrorCode failure) {
        return FAILURES.indexOf(failure);
    }

    public static ErrorCode failureOf(int value) {
        return value >= 0 && value < FAILURES.size() ? FAILURES.get(value) : ErrorCode.CALL_FAILED;
    }
}
