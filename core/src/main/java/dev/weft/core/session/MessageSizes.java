package dev.weft.core.session;

import dev.weft.ErrorCode;
import dev.weft.WeftException;

/** The largest message that each end of a connection takes. */
record MessageSizes(int own, int peers) {
    int largest() {
        return Math.min(own, peers);
    }

    /** Returns {@code size}, or throws {@link ErrorCode#MESSAGE_TOO_LARGE}. */
    int checked(long size) {
        if (size > largest()) {
            throw new WeftException(ErrorCode.MESSAGE_TOO_LARGE, tooLarge(size));
        }
        return (int) size;
    }

    String tooLarge(long size) {
        return "a message of " + size + " bytes exceeds " + (peers < own ? "the peer's " : "") + "max-message-size, "
                + largest();
    }
}
