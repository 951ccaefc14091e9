package dev.weft.spi;

import dev.weft.Access;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/**
 * A link through which one end reads and writes the other's memory, while the other's worker does nothing. It is only a
 * faster way: whatever the link declines, Weft does by frames. Weft does not use it under TLS. Worker's thread only.
 *
 * <p>The owner {@linkplain #expose exposes} a region, Weft carries the descriptor over this link, and the peer {@linkplain
 * #attach attaches} it. Weft checks ranges and rights before it uses a window, and has the peer close the window before
 * it revokes the exposure, unless the peer is too slow.
 *
 * <p>{@link #close} is a fence. Once it has returned, the link touches no buffer of an access, calls no {@link
 * Completion}, and has revoked every exposure. No write that the peer has seen end in any way, or has given up by
 * closing, can land after that. Weft then repeats the unfinished accesses.
 */
public interface RemoteMemoryLink extends StreamLink {
    /** The longest descriptor. */
    int MAX_DESCRIPTOR_SIZE = 4096;

    /**
     * Lets this link's peer, and no other, use {@code memory} as {@code access} allows. A link that cannot keep others out
     * declines.
     *
     * @param onReady takes the descriptor, inside this call or later, unless the exposure is revoked first. A link that
     *     finds out late that it must decline never calls it
     * @return nothing, to decline
     */
    Optional<Exposure> expose(MemoryRange memory, Access access, Consumer<byte[]> onReady);

    /**
     * Opens a region of {@code size} bytes that the peer has exposed.
     *
     * @return nothing, to decline
     * @throws IOException if the descriptor is malformed
     */
    Optional<Window> attach(byte[] descriptor, long size, Access access) throws IOException;

    /** The owner's end of a region. */
    interface Exposure {
        /**
         * Ends the peer's access, and keeps the memory reachable until then. Weft calls it once, also after the link has
         * been closed. It may cost the link if the peer is still using its window.
         *
         * @return a future that completes, on any thread and even after the node has closed, once the peer cannot touch
         *     the memory; it never fails
         */
        CompletableFuture<Void> revoke();
    }

    /**
     * The peer's end of a region. An access covers the whole capacity of its buffer, at least one byte, which may be on the
     * heap and is the link's until the completion. A large access must not hold up the worker, other accesses or writes.
     */
    interface Window {
        /** Fills {@code into} from {@code offset} on. */
        void read(long offset, ByteBuffer into, Completion completion);

        /** Writes {@code from} at {@code offset}. The owner sees it before any bytes that are written after the completion. */
        void write(long offset, ByteBuffer from, Completion completion);

        /** Releases the window. Weft calls it when no access is under way; closing the link does it too. */
        void close();
    }

    /** Hears once how an access ended, inside the call that started it or later. Weft implements it; it does not throw. */
    interface Completion {
        /** Says that every byte has moved. */
        void onDone();

        /** Says that the link will not finish it, and that none of its bytes can land later. A part may have moved. */
        void onDeclined();
    }
}
