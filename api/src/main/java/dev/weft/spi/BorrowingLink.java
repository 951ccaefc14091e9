package dev.weft.spi;

import java.io.IOException;
import java.nio.ByteBuffer;

/** A link that can send a large buffer without copying it, such as by a gathering write. */
public interface BorrowingLink extends StreamLink {
    /**
     * Like {@link #write} for {@code head} and then {@code body}. The bytes taken from {@code body}, a direct buffer,
     * stay unchanged until the peer's handler has received them or this link is closed, so the link may read them after
     * this call returns. Its position and limit do change: keep a slice. {@code head} may be empty, and is not lent.
     */
    void writeBorrowed(ByteBuffer head, ByteBuffer body) throws IOException;
}
