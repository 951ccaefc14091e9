package dev.weft;

import org.jspecify.annotations.Nullable;

/** A failure, with a message that names the address and the cause. */
public class WeftException extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final ErrorCode code;

    /** Makes a failure with no underlying exception. */
    public WeftException(ErrorCode code, String message) {
        this(code, message, null);
    }

    /** Makes a failure that {@code cause} led to. */
    public WeftException(ErrorCode code, String message, @Nullable Throwable cause) {
        super(message, cause);
        this.code = code;
    }

    /** Returns the kind of failure. */
    public ErrorCode code() {
        return code;
    }
}
