package dev.weft.verbs;

/** The extended table of a driver's functions, which lies before an {@code ibv_context} and grows downwards. */
final class ContextExtensions {
    /** A {@code pthread_mutex_t} has 48 bytes with glibc on AArch64, and 40 with musl or on other processors. */
    private static final int[] MUTEX_SIZES = {40, 48};

    /** The value of {@code abi_compat}, which follows the mutex and ends the context. No mutex ends in it. */
    private static final long IS_EXTENDED = -1;

    private ContextExtensions() {}

    /** Returns the function that is {@code distance} bytes before the context, or 0 if the driver has none. */
    static long slot(long context, int distance) {
        for (int mutexSize : MUTEX_SIZES) {
            int marker = Abi.CONTEXT_MUTEX + mutexSize;
            if (Struct.longAt(context + marker) == IS_EXTENDED) {
                long tableSize = Struct.longAt(context - Abi.BEFORE_CONTEXT_SZ) - (marker + Long.BYTES);
                return tableSize >= distance ? Struct.longAt(context - distance) : 0;
            }
        }
        return 0;
    }
}
