package dev.weft;

import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.util.function.Consumer;

/** Lets another protocol share a listener's TCP port. See {@link Worker#listen(String, MessageHandler, SocketFilter)}. */
@FunctionalInterface
public interface SocketFilter {
    /**
     * Takes a non-blocking socket that has just been accepted, on the worker's thread. The filter owns it from now on, and
     * none of Weft's limits count it. If this throws, the socket is closed.
     *
     * @param toWeft gives the socket to Weft, with the bytes that the filter has read from it. Call it at most once, now or
     *     later, on the worker's thread.
     */
    void onAccepted(SocketChannel socket, Consumer<ByteBuffer> toWeft);
}
