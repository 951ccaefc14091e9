package dev.weft.verbs;

import java.io.IOException;

/** A call that the library or the kernel refused. */
public final class VerbsException extends IOException {
    @InC("EPERM")
    public static final int EPERM = 1;

    @InC("ENOMEM")
    public static final int ENOMEM = 12;

    @InC("EACCES")
    public static final int EACCES = 13;

    @InC("ENODEV")
    public static final int ENODEV = 19;

    @InC("EINVAL")
    public static final int EINVAL = 22;

    @InC("EOPNOTSUPP")
    public static final int EOPNOTSUPP = 95;

    private static final long serialVersionUID = 1;

    private final int errno;

    VerbsException(String message, int errno) {
        super(message);
        this.errno = errno;
    }

    /** Returns the system's error number. */
    public int errno() {
        return errno;
    }
}
