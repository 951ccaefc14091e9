package dev.weft.linux;

import com.sun.jna.Native;

/** The calls that reach another process's memory, in the manner of {@link Libc}. They need glibc 2.27, or musl. */
public final class SharedMemory {
    public static final int MFD_CLOEXEC = 1;
    public static final int MFD_ALLOW_SEALING = 2;
    public static final int F_ADD_SEALS = 1033;
    public static final int F_GET_SEALS = 1034;
    public static final int F_SEAL_SEAL = 1;
    public static final int F_SEAL_SHRINK = 2;
    public static final int F_SEAL_GROW = 4;
    public static final int O_PATH = 0x200000;

    private static final ColdCall MEMFD_CREATE = ColdCall.inLibc("memfd_create");

    private SharedMemory() {}

    public static int memfd_create(String name, int flags) {
        return MEMFD_CREATE.forInt(Native.toByteArray(name), flags);
    }
}
