package dev.weft.linux;

import com.sun.jna.Native;
import com.sun.jna.Pointer;
import java.nio.ByteBuffer;

/**
 * The C library, off the data path. Each function behaves as its manual page says: a failure is -1, and {@link #errno}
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

    private static final ColdCall OPEN = ColdCall.inLibc("open");
    private static final ColdCall SOCKET = ColdCall.inLibc("socket");
    private static final ColdCall CLOSE = ColdCall.inLibc("close");
    private static final ColdCall READ = ColdCall.inLibc("read");
    private static final ColdCall WRITE = ColdCall.inLibc("write");
    private static final ColdCall LSEEK = ColdCall.inLibc("lseek");
    private static final ColdCall MMAP = ColdCall.inLibc("mmap");
    private static final ColdCall MUNMAP = ColdCall.inLibc("munmap");
    private static final ColdCall FALLOCATE = ColdCall.inLibc("fallocate");
    private static final ColdCall FTRUNCATE = ColdCall.inLibc("ftruncate");
    private static final ColdCall FCNTL = ColdCall.inLibc("fcntl");
    private static final ColdCall EVENTFD = ColdCall.inLibc("eventfd");
    private static final ColdCall EVENTFD_WRITE = ColdCall.inLibc("eventfd_write");
    private static final ColdCall SETENV = ColdCall.inLibc("setenv");
    private static final ColdCall GETEUID = ColdCall.inLibc("geteuid");
    private static final ColdCall STRERROR = ColdCall.inLibc("strerror");
    private static final ColdCall GETRLIMIT = ColdCall.inLibc("getrlimit");
    private static final ColdCall EPOLL_CREATE1 = ColdCall.inLibc("epoll_create1");
    private static final ColdCall EPOLL_CTL = ColdCall.inLibc("epoll_ctl");

    private Libc() {}

    public static int open(String path, int flags, int mode) {
        return OPEN.forInt(Native.toByteArray(path), flags, mode);
    }

    public static int socket(int family, int type, int protocol) {
        return SOCKET.forInt(family, type, protocol);
    }

    public static int close(int descriptor) {
        return CLOSE.forInt(descriptor);
    }

    public static long read(int descriptor, long address, long count) {
        return READ.forLong(descriptor, address, count);
    }

    public static long write(int descriptor, long address, long count) {
        return WRITE.forLong(descriptor, address, count);
    }

    public static long lseek(int descriptor, long offset, int whence) {
        return LSEEK.forLong(descriptor, offset, whence);
    }

    public static long mmap(long address, long length, int protection, int flags, int descriptor, long offset) {
        return MMAP.forLong(address, length, protection, flags, descriptor, offset);
    }

    public static int munmap(long address, long length) {
        return MUNMAP.forInt(address, length);
    }

    public static int fallocate(int descriptor, int mode, long offset, long length) {
        return FALLOCATE.forInt(descriptor, mode, offset, length);
    }

    public static int ftruncate(int descriptor, long length) {
        return FTRUNCATE.forInt(descriptor, length);
    }

    /** For the commands that take a number. */
    public static int fcntl(int descriptor, int command, int argument) {
        return FCNTL.forInt(descriptor, command, argument);
    }

    /** For the commands that take a structure. */
    public static int fcntl(int descriptor, int command, long[] argument) {
        return FCNTL.forInt(descriptor, command, argument);
    }

    /** Its flags are {@link #O_NONBLOCK} and {@link #O_CLOEXEC}. */
    public static int eventfd(int initial, int flags) {
        return EVENTFD.forInt(initial, flags);
    }

    public static int eventfd_write(int descriptor, long value) {
        return EVENTFD_WRITE.forInt(descriptor, value);
    }

    public static int setenv(String name, String value, int overwrite) {
        return SETENV.forInt(Native.toByteArray(name), Native.toByteArray(value), overwrite);
    }

    public static int geteuid() {
        return GETEUID.forInt();
    }

    public static String strerror(int errno) {
        return STRERROR.forString(errno);
    }

    private static int getrlimit(int resource, long[] limits) {
        return GETRLIMIT.forInt(resource, limits);
    }

    static int epoll_create1(int flags) {
        return EPOLL_CREATE1.forInt(flags);
    }

    static int epoll_ctl(int epoll, int operation, int descriptor, int[] event) {
        return EPOLL_CTL.forInt(epoll, operation, descriptor, event);
    }

    /** Returns the error number that this thread's latest {@link ColdCall} left. */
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
