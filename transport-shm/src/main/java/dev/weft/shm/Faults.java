package dev.weft.shm;

/** Notices a copy from or to an application's buffer that maps a truncated file. */
final class Faults {
    @SuppressWarnings({"FieldCanBeFinal", "NonFinalStaticField"}) // A constant would be compiled away.
    private static volatile int zero;

    private Faults() {}

    /**
     * Throws {@link InternalError} if a copy has faulted. The JVM skips such a copy, and JDK 17 raises the error only at the
     * thread's next call into the runtime. Making an array of arrays is always such a call.
     */
    static int raisePending() {
        return new byte[zero][zero].length;
    }
}
