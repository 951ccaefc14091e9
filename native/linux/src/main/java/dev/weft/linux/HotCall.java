package dev.weft.linux;

import com.sun.jna.Pointer;
import org.jspecify.annotations.Nullable;

/**
 * A native function on a data path. A call allocates nothing, and takes the quickest route that the JVM has: {@link
 * ForeignRoute} from JDK 22 on, and else {@link FfiRoute}. It does not set {@link Libc#errno}. Any thread.
 *
 * <p>The function takes at most six integers or pointers, and is not variadic. Both processors pass those in registers,
 * whatever their width, so here all are {@code long}. Cast the result to {@code int} if C has it so.
 */
public final class HotCall {
    private static final HotCall ERRNO_LOCATION = inLibc("__errno_location");
    private static final Pointer MEMORY = new Pointer(0);

    static {
        // Linking, which the first call does, would change the number.
        likelyErrno();
    }

    private final long address;
    private final @Nullable Object segment;

    private HotCall(long address) {
        this.address = address;
        this.segment = ForeignRoute.segmentAt(address);
    }

    /** Returns the function at {@code address}, which is not 0. */
    public static HotCall at(long address) {
        if (address == 0) {
            throw new IllegalArgumentException("a native function is missing");
        }
        return new HotCall(address);
    }

    /** Returns a function of the C library, or throws {@link UnsatisfiedLinkError}. */
    public static HotCall inLibc(String name) {
        return at(Bindings.inLibc(name));
    }

    /**
     * Returns the error number that this thread's latest call left, unless the JVM has made a failing call of its own since,
     * as it may at a safepoint. So it is good for a message, or for a choice that is harmless if it is wrong.
     */
    public static int likelyErrno() {
        return MEMORY.getInt(ERRNO_LOCATION.call(0, 0, 0, 0, 0, 0, 0));
    }

    public long call(long a, long b) {
        return call(2, a, b, 0, 0, 0, 0);
    }

    public long call(long a, long b, long c) {
        return call(3, a, b, c, 0, 0, 0);
    }

    public long call(long a, long b, long c, long d) {
        return call(4, a, b, c, d, 0, 0);
    }

    public long call(long a, long b, long c, long d, long e) {
        return call(5, a, b, c, d, e, 0);
    }

    public long call(long a, long b, long c, long d, long e, long f) {
        return call(6, a, b, c, d, e, f);
    }

    private long call(int count, long a, long b, long c, long d, long e, long f) {
        return segment != null
                ? ForeignRoute.call(segment, a, b, c, d, e, f)
                : FfiRoute.call(address, count, a, b, c, d, e, f);
    }
}
