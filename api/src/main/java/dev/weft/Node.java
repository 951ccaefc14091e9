package dev.weft;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;

/**
 * One participant: it listens, connects, and owns the workers that move messages. Its methods may be called from any
 * thread. Only Weft implements this interface.
 */
public interface Node extends AutoCloseable {
    /** Returns this node's random id. A restarted process has a new one. */
    UUID id();

    /**
     * Accepts connections at {@code uri} and on the other enabled transports, and spreads them over the workers.
     * Returns once peers can connect. With several workers, {@code handler} is called from several threads.
     *
     * @throws WeftException if the URI is malformed or cannot be bound
     */
    Listener listen(String uri, MessageHandler handler);

    /**
     * Connects to a URI or a node address, on the next worker in turn. The future completes on that worker, once the
     * best path that answers carries the connection. It fails with a {@link NoPathException} if none does
     * within {@code connect-timeout}, which runs on real time from this call.
     */
    CompletableFuture<Connection> connect(String peer, MessageHandler handler);

    /**
     * Like {@link #connect(String, MessageHandler)}, for a peer that may not be up yet: while there is no path, it tries again
     * for {@code wait}. The last attempt may take {@code connect-timeout} longer, and its failure is the future's.
     */
    CompletableFuture<Connection> connect(String peer, MessageHandler handler, Duration wait);

    /** Returns the connections that are open at this moment, dialled and accepted, in no order. */
    List<Connection> connections();

    /** Returns the workers, as many as the {@code workers} setting asks for. */
    List<Worker> workers();

    /** Returns the effective settings. */
    Settings settings();

    /** Reads the host again and returns every transport and interface, usable or not. May block briefly. */
    NodeDescription describe();

    /**
     * Reads the host again and writes what it read into {@code folder}. A node with the same settings, and with {@code
     * host.root} naming that folder, then describes itself as this one does, on any machine. May block.
     *
     * @throws IOException if the folder exists and is not empty, or cannot be written
     */
    void saveHost(java.nio.file.Path folder) throws IOException;

    /**
     * Tries every plausible path to a listening peer with a small and a full-size frame, and opens no connection.
     * The future gives every candidate, best first, also when none works. It ends within {@code connect-timeout}.
     */
    CompletableFuture<List<PathReport>> reach(String peer);

    /**
     * Judges every path from one described node to another, best first, without sending anything. It needs the
     * plugins of the transports concerned, but not their hardware.
     */
    List<PathReport> reach(NodeDescription from, NodeDescription to);

    /**
     * Returns live totals for each interface that has carried a connection, keyed by {@code transport/device}. They
     * trail the connections' own counters by some tens of milliseconds.
     */
    Map<String, Counters> interfaceCounters();

    /** Returns how many connections have failed with {@code code} since the node opened. A connect that fails counts too. */
    long failures(ErrorCode code);

    /**
     * Returns zeroed memory for {@link Connection#share(Block, Access)}. Adapters register it once, and peers on this host map
     * it, so make blocks few and large. It is the application's, so it does not count against {@link #maxBufferedBytes}. The
     * node keeps it until one of them is closed. It may block.
     *
     * @throws WeftException with {@link ErrorCode#LIMIT} if there is not that much
     */
    Block allocate(long size);

    /** Returns the memory that the node holds and counts against {@link #maxBufferedBytes}. */
    long bufferedBytes();

    /** Returns the part of {@link #bufferedBytes} that holds output which peers have not yet acknowledged. */
    long queuedBytes();

    /** Returns {@code max-buffered-bytes}, or if that is unset, this node's present part of the JVM's memory. */
    long maxBufferedBytes();

    /**
     * Stops listening, closes every connection as {@link Connection#close} does, and stops the workers. It waits for
     * all that, at most {@code close-timeout}, unless it is called from a callback. An interrupt does not end the wait,
     * and its flag stays set.
     */
    @Override
    void close();
}
