package dev.weft.linux;

import com.sun.jna.Native;
import com.sun.jna.Pointer;
import java.nio.ByteBuffer;

/**
 * The C library, direct-mapped. Each native method behaves as its manual page says: a failure is -1, and {@link #errno}
 * has the cause. Pointers are addresses. Any thread, once {@link Linux#problem} has found none.
 */
public final class Libc {
    public static final int O_RDONLY = 0;
    public static final int O_RDWR = 2;
    public static final int O_CREAT = 0x40;
    public static final int O_EXCL = 0x80;
    public static final int O_NONBLOCK = 0x800;
    public static final int O_CLOEXEC = 0x80000;
    public static final int PROT_READ = 1;
    public static final int PROT_WRITE = 2;
    public static final int MAP_SHARED = 1;
    public static final int MAP_PRIVATE = 2;
    public static final int MAP_ANONYMOUS = 0x20;
    public static final int MAP_POPULATE = 0x8000;
    public static final int POLLIN = 1;
    public static final int POLLOUT = 4;
    public static final int POLLFD__FD = 0;
    public static final int POLLFD__EVENTS = 4;
    public static final int SIZEOF_POLLFD = 8;
    public static final int RLIMIT_NOFILE = 7;
    public static final int RLIMIT_MEMLOCK = 8;

    static {
        Bindings.toLibc(Libc.class);
    }

    private Libc() {}

    public static native int open(String path, int flags, int mode);

    public static native int socket(int family, int type, int protocol);

    public static native int close(int descriptor);

    public static native long read(int descriptor, long address, long count);

    public static native long write(int descriptor, long address, long count);

    public static native long lseek(int descriptor, long offset, int whence);

    public static native long mmap(long address, long length, int protection, int flags, int descriptor, long offset);

    public static native int munmap(long address, long length);

    public static native int fallocate(int descriptor, int mode, long offset, long length);

    public static native int ftruncate(int descriptor, long length);

    /** For the commands that take a structure. */
    public static native int fcntl(int descriptor, int command, long[] argument);

    public static native int poll(long descriptors, long count, int timeoutMillis);

    /** Its flags are {@link #O_NONBLOCK} and {@link #O_CLOEXEC}. */
    public static native int eventfd(int initial, int flags);

    public static native int eventfd_write(int descriptor, long value);

    public static native int setenv(String name, String value, int overwrite);

    public static native int geteuid();

    public static native String strerror(int errno);

    private static native int getrlimit(int resource, long[] limits);

    static native int epoll_create1(int flags);

    static native int epoll_ctl(int epoll, int operation, int descriptor, int[] event);

    static native int epoll_wait(int epoll, int[] events, int count, int timeoutMillis);

    /** Returns the error number that this thread's latest native call left. */
    public static int errno() {
        return Native.getLastError();
    }

    /** Returns the soft limit on {@code resource}; {@link Long#MAX_VALUE} if there is none. */
    public static long softLimit(int resource) throws Errno {
        long[] limits = new long[2];
        Errno.check(getrlimit(resource, limits), "cannot read a resource limit");
        return limits[0] < 0 ? Long.MAX_VALUE : limits[0];
    }

    /** Returns the address of index 0 of a direct buffer. The caller keeps the buffer reachable while using it. */
    public static long addressOf(ByteBuffer direct) {
        return Pointer.nativeValue(Native.getDirectBufferPointer(direct));
    }
}
