package dev.weft;

import java.io.IOException;
import java.nio.channels.SelectableChannel;
import java.nio.channels.SelectionKey;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;

/**
 * Owns some connections, with their buffers and ports, and runs all their callbacks on one thread. With {@code
 * progress = manual} that is the thread that last called {@link #poll}. Waiting for one of Weft's futures on a
 * worker's thread throws {@link IllegalStateException}. Only Weft implements this interface.
 */
public interface Worker extends Executor {
    /**
     * Runs {@code task} on the worker's thread, after the tasks given earlier. Any thread.
     *
     * @throws java.util.concurrent.RejectedExecutionException if the node is closed
     */
    @Override
    void execute(Runnable task);

    /** Like {@link #execute}, after {@code delay}. A task that is not due when the node closes never runs. */
    void schedule(Runnable task, Duration delay);

    /** Returns whether the caller is on the worker's thread. Any thread. */
    boolean isCurrentThread();

    /** Like {@link Node#listen}, with every connection on this worker. Any thread. */
    Listener listen(String uri, MessageHandler handler);

    /**
     * Like {@link #listen(String, MessageHandler)}, but every socket that is accepted at {@code uri} goes to {@code filter}
     * first. Any thread.
     *
     * @throws WeftException with {@link ErrorCode#LISTEN_FAILED} if the URI's transport has no sockets, or if TLS is on, since
     *     the filter's clients would bypass it
     */
    Listener listen(String uri, MessageHandler handler, SocketFilter filter);

    /**
     * Adds a non-blocking channel of the application's to the worker's selector. {@code onReady} then runs as a callback
     * whenever one of the key's interests is ready; if it throws, the key is cancelled. The key's attachment is Weft's. The
     * application closes the channel. Worker's thread only.
     */
    SelectionKey register(SelectableChannel channel, int interests, Consumer<SelectionKey> onReady) throws IOException;

    /** Like {@link Node#connect}, with the connection on this worker. Any thread. */
    CompletableFuture<Connection> connect(String peer, MessageHandler handler);

    /** Like {@link Node#connect(String, MessageHandler, Duration)}, with the connection on this worker. Any thread. */
    CompletableFuture<Connection> connect(String peer, MessageHandler handler, Duration wait);

    /**
     * Makes one pass without blocking: runs tasks, receives, runs callbacks and flushes. The caller becomes the
     * worker's thread.
     *
     * @return how many events were handled; 0 if there was nothing to do
     * @throws IllegalStateException unless {@code progress = manual}, or if called from a callback
     */
    int poll();

    /**
     * Like {@link #poll()}, but if there is nothing to do, waits until an event, {@link #wake} or the time-out. Like an
     * adaptive worker, it spins for up to {@code spin-time} while that has been paying, and otherwise sleeps.
     */
    int poll(long timeoutNanos);

    /** Makes the current or the next {@link #poll(long)} return. Any thread. */
    void wake();
}
