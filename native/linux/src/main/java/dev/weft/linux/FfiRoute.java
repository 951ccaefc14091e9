package dev.weft.linux;

import com.sun.jna.Native;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.stream.IntStream;

/**
 * Makes a {@link HotCall} through the libffi inside JNA. A direct mapping ends in the same {@code ffi_call}, but would keep
 * its class loaded for ever.
 */
final class FfiRoute {
    private static final int MOST_ARGUMENTS = 6;
    private static final int DEFAULT_ABI = 0;
    private static final short FFI_TYPE_SINT64 = 12;
    private static final int SIZEOF_FFI_TYPE = 24;

    // A thread's frame holds the result, the arguments, a pointer to each of them, and its own address.
    private static final int RESULT = 0;
    private static final int ARGUMENTS = RESULT + Long.BYTES;
    private static final int POINTERS = ARGUMENTS + MOST_ARGUMENTS * Long.BYTES;
    private static final int SELF = POINTERS + MOST_ARGUMENTS * Long.BYTES;

    /** So that no two threads' frames share a cache line. */
    private static final int FRAME_SIZE = SELF + Long.BYTES + 64;

    /** An {@code ffi_type} and a list of pointers to it, which the signatures refer to. */
    private static final ByteBuffer TYPES = types();

    /** An {@code ffi_cif} for each number of arguments. */
    private static final long[] SIGNATURES = IntStream.rangeClosed(0, MOST_ARGUMENTS)
            .mapToLong(FfiRoute::signature)
            .toArray();

    /** Only the JDK's types, since an application's thread may outlive this class's loader. */
    private static final ThreadLocal<ByteBuffer> FRAME = ThreadLocal.withInitial(FfiRoute::frame);

    private FfiRoute() {}

    static long call(long function, int count, long a, long b, long c, long d, long e, long f) {
        ByteBuffer frame = FRAME.get();
        frame.putLong(ARGUMENTS, a)
                .putLong(ARGUMENTS + 8, b)
                .putLong(ARGUMENTS + 16, c)
                .putLong(ARGUMENTS + 24, d)
                .putLong(ARGUMENTS + 32, e)
                .putLong(ARGUMENTS + 40, f);
        long address = frame.getLong(SELF);
        try {
            Native.ffi_call(SIGNATURES[count], function, address + RESULT, address + POINTERS);
            return frame.getLong(RESULT);
        } finally {
            Reference.reachabilityFence(TYPES);
        }
    }

    private static ByteBuffer types() {
        ByteBuffer types = allocate(SIZEOF_FFI_TYPE + MOST_ARGUMENTS * Long.BYTES);
        // Its size, alignment and kind.
        types.putLong(Long.BYTES).putShort((short) Long.BYTES).putShort(FFI_TYPE_SINT64);
        for (int i = 0; i < MOST_ARGUMENTS; i++) {
            types.putLong(SIZEOF_FFI_TYPE + i * Long.BYTES, Libc.addressOf(types));
        }
        return types;
    }

    private static long signature(int count) {
        long type = Libc.addressOf(TYPES);
        return Native.ffi_prep_cif(DEFAULT_ABI, count, type, type + SIZEOF_FFI_TYPE);
    }

    private static ByteBuffer frame() {
        ByteBuffer frame = allocate(FRAME_SIZE);
        long address = Libc.addressOf(frame);
        for (int i = 0; i < MOST_ARGUMENTS; i++) {
            frame.putLong(POINTERS + i * Long.BYTES, address + ARGUMENTS + (long) i * Long.BYTES);
        }
        return frame.putLong(SELF, address);
    }

    private static ByteBuffer allocate(int size) {
        return ByteBuffer.allocateDirect(size).order(ByteOrder.nativeOrder());
    }
}
