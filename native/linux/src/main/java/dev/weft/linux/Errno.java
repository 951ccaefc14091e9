package dev.weft.linux;

import java.io.IOException;

/** A failed native call. Its message names the action and gives the error in words. */
public final class Errno extends IOException {
    public static final int EPERM = 1;
    public static final int ENOENT = 2;
    public static final int EINTR = 4;
    public static final int EBADF = 9;
    public static final int EAGAIN = 11;
    public static final int ENOMEM = 12;
    public static final int EACCES = 13;
    public static final int ENODEV = 19;
    public static final int EINVAL = 22;
    public static final int ENOSPC = 28;
    public static final int ENOSYS = 38;
    public static final int EMSGSIZE = 90;
    public static final int EOPNOTSUPP = 95;
    public static final int ENETDOWN = 100;
    public static final int ENOBUFS = 105;
    public static final int ETIMEDOUT = 110;

    private static final long serialVersionUID = 1;
    private final int code;

    /** Makes the failure of {@code action}, such as {@code "cannot open /dev/x"}, with a positive error number. */
    public Errno(String action, int code) {
        super(action + ": " + Libc.strerror(code));
        this.code = code;
    }

    /** Returns the failure of the native call that this thread has just made. */
    public static Errno last(String action) {
        return new Errno(action, Libc.errno());
    }

    /** Returns {@code result}, or throws {@link #last} if it is negative. */
    public static int check(int result, String action) throws Errno {
        if (result < 0) {
            throw last(action);
        }
        return result;
    }

    /** Returns the error number. */
    public int code() {
        return code;
    }
}
