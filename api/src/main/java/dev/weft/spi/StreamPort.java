package dev.weft.spi;

import java.io.IOException;
import java.util.function.Function;

/** A port whose links deliver bytes reliably and in order. */
public non-sealed interface StreamPort extends Port {
    /**
     * Starts to accept links. Several bindings may be open at once, each with addresses of its own.
     *
     * @param acceptor takes each new link, which is already connected, and returns its handler
     * @throws IllegalArgumentException if the request's URI is malformed
     */
    Binding listen(ListenRequest request, Function<StreamLink, LinkHandler> acceptor) throws IOException;

    /**
     * Starts to open a link. {@link LinkHandler#onConnected} or {@link LinkHandler#onFailed} follows, or neither if
     * nothing answers: Weft keeps the deadline and closes the link. {@code onFailed} says how to report a refusal.
     */
    StreamLink dial(InterfaceDescription local, Address remote, LinkHandler handler) throws IOException;

    /** Returns whether the peer's kernel completes a dial by itself, even while the peer's process is stopped. */
    default boolean connectsInKernel() {
        return false;
    }
}
