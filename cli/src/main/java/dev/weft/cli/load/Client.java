package dev.weft.cli.load;

import dev.weft.Connection;
import dev.weft.ConnectionPath;
import dev.weft.Counters;
import dev.weft.ErrorCode;
import dev.weft.LaneUse;
import dev.weft.Message;
import dev.weft.MessageHandler;
import dev.weft.Node;
import dev.weft.Setting;
import dev.weft.WeftException;
import dev.weft.cli.CommandFailure;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * Drives test traffic over one connection. The traffic runs on the worker; the methods here block, and are for one
 * other thread. If the connection fails they throw its cause, and {@link #measurement} has the figures until then.
 */
public final class Client implements AutoCloseable {
    private static final long TICK_NANOS = TimeUnit.MILLISECONDS.toNanos(250);
    private static final long LANE_LAG_NANOS = TimeUnit.MILLISECONDS.toNanos(60);
    private static final int TICKS_TO_WIND_DOWN = 16;
    private static final int WARM_UP_BURSTS = 5;
    private static final long SLOWEST_NANOS_PER_BYTE = 10_000;

    /** What is sent. */
    public enum Pattern {
        /** One message at a time, each answered by its echo. Any echo server will do. */
        ROUND_TRIPS,
        /** A stream to a {@link Responder}. */
        ONE_WAY,
        /** One call at a time, each answered by its echo. */
        CALLS,
        /** Reads of a {@link Responder}'s memory, several at a time. */
        GETS,
        /** Writes to it, several at a time. */
        PUTS,
        /** One atomic add at a time. */
        ADDS
    }

    /** Hears of a run on the thread that drives it. */
    public interface Observer {
        /** Hears nothing. */
        Observer NONE = new Observer() {};

        /** Comes a few times a second during a burst, with the messages sent in it so far. */
        default void onProgress(long elapsedNanos, long sent) {}

        /** Says that the connection has moved. */
        default void onPathChanged(ConnectionPath previous, ConnectionPath current) {}
    }

    private record PathChange(ConnectionPath previous, ConnectionPath current) {}

    private final Connection connection;
    private final Load load;
    private final Events events;
    private final CompletableFuture<Void> stop;
    private final long patienceTicks;
    private @Nullable Background background;

    private Client(Node node, Connection connection, Load load, Events events, CompletableFuture<Void> stop) {
        this.connection = connection;
        this.load = load;
        this.events = events;
        this.stop = stop;
        // Longer than the peer may be silent, so that a dead peer is reported by the connection, with its cause.
        this.patienceTicks = (2 * peerTimeoutNanos(node) + load.size * SLOWEST_NANOS_PER_BYTE) / TICK_NANOS + 4;
        connection.worker().execute(() -> events.load = load);
        reset();
    }

    /**
     * Connects to {@code peer}. The caller closes the client, and then the node.
     *
     * @param stop cuts short whatever is running when it completes
     */
    public static Client connect(
            Node node, String peer, Pattern pattern, int size, boolean verify, CompletableFuture<Void> stop) {
        Events events = new Events();
        CompletableFuture<Connection> connecting = node.connect(peer, events);
        CompletableFuture.anyOf(connecting, stop).join();
        if (!connecting.isDone()) {
            throw CommandFailure.failed("stopped while connecting to " + peer);
        }
        Connection connection = connecting.join();
        int largest = switch (pattern) {
            case ROUND_TRIPS -> size;
            case ONE_WAY, CALLS -> Math.max(size, Control.MAX_SIZE);
            case GETS, PUTS, ADDS -> Control.MAX_SIZE;
        };
        requireFit(connection, largest);
        try {
            Load load = switch (pattern) {
                case ROUND_TRIPS -> new RoundTrips(connection, size, verify);
                case ONE_WAY -> new OneWay(connection, size, verify);
                case CALLS, GETS, PUTS, ADDS -> new Requests(connection, pattern, size, verify);
            };
            return new Client(node, connection, load, events, stop);
        } catch (OutOfMemoryError e) {
            throw CommandFailure.usage("no memory for messages of " + size + " bytes (" + e.getMessage()
                    + "); raise -XX:MaxDirectMemorySize in JAVA_OPTS");
        }
    }

    /** Returns the connection, which stays the client's. */
    public Connection connection() {
        return connection;
    }

    /** From now on, keeps calls with replies of this size running too, outside the figures. */
    public void runBeside(int replySize) {
        requireFit(connection, Math.max(replySize, Control.MAX_SIZE));
        background = new Background(connection, replySize);
        connection.worker().execute(background::start);
    }

    /** Sends for {@code duration} and then forgets the figures. */
    public void warmUp(Duration duration, Observer observer) {
        // In several bursts, so that the compiler has also seen how one starts and ends.
        for (int i = 0; i < WARM_UP_BURSTS && !duration.isZero() && !stop.isDone(); i++) {
            burst(Long.MAX_VALUE, duration.toNanos() / WARM_UP_BURSTS, observer);
        }
        reset();
    }

    /** Sends for {@code duration}, and waits until all has arrived. */
    public void sendFor(Duration duration, Observer observer) {
        burst(Long.MAX_VALUE, duration.toNanos(), observer);
    }

    /** Sends {@code count} messages, and waits until all have arrived. */
    public void send(long count, Observer observer) {
        burst(count, Long.MAX_VALUE, observer);
    }

    /** Sends nothing for {@code duration}. */
    public void rest(Duration duration, Observer observer) {
        long start = System.nanoTime();
        long left = duration.toNanos();
        while (left > 0 && !stop.isDone()) {
            awaitOrClose(stop, Math.min(left, TICK_NANOS), observer);
            left = duration.toNanos() - (System.nanoTime() - start);
        }
    }

    /** Returns the time of the latest round trip, with {@link Pattern#ROUND_TRIPS}. */
    public long lastRttNanos() {
        return ((RoundTrips) load).lastRttNanos();
    }

    /** Returns the figures since the warm-up. */
    public Measurement measurement() {
        return load.measurement();
    }

    /** Returns the connection's lanes, once their figures have caught up. The warm-up is among them. */
    public List<LaneUse> lanes() {
        await(events.closed, LANE_LAG_NANOS);
        return connection.lanes();
    }

    /** Closes the connection. All that matters has been answered, so a peer that is slow to agree is cut off. */
    @Override
    public void close() {
        if (background != null) {
            connection.worker().execute(background::stop);
        }
        connection.worker().execute(connection::close);
        if (!await(events.closed, TICKS_TO_WIND_DOWN * TICK_NANOS)) {
            connection.abort("the test has ended");
        }
    }

    private static void requireFit(Connection connection, int size) {
        if (size > connection.maxMessageSize()) {
            throw CommandFailure.usage("messages of " + size + " bytes exceed this connection's limit of "
                    + connection.maxMessageSize() + "; raise max-message-size on both ends");
        }
    }

    private void reset() {
        CompletableFuture.runAsync(load::reset, connection.worker()).join();
    }

    private void burst(long count, long nanos, Observer observer) {
        CompletableFuture<Void> done = new CompletableFuture<>();
        Counters counters = connection.counters();
        long sentBefore = counters.messagesSent();
        long start = System.nanoTime();
        connection.worker().execute(() -> load.begin(count, done));
        boolean ending = false;
        long lastTraffic = -1;
        long quietTicks = 0;
        long tick = Math.min(TICK_NANOS, nanos);
        while (!awaitOrClose(done, tick, observer)) {
            long elapsed = System.nanoTime() - start;
            if (!ending && (elapsed >= nanos || stop.isDone())) {
                ending = true;
                connection.worker().execute(load::end);
            }
            tick = ending ? TICK_NANOS : Math.min(TICK_NANOS, nanos - elapsed);
            observer.onProgress(elapsed, counters.messagesSent() - sentBefore);
            // Counted in ticks, because a pause of this process is not the peer's silence.
            long traffic = counters.messagesSent() + counters.messagesReceived();
            quietTicks = traffic == lastTraffic ? quietTicks + 1 : 0;
            lastTraffic = traffic;
            if (quietTicks > patienceTicks) {
                connection.abort("the peer is connected but does not answer; is it 'weft serve'?");
            } else if (stop.isDone() && quietTicks > TICKS_TO_WIND_DOWN) {
                connection.abort("stopped while waiting for an answer");
            }
        }
    }

    private boolean awaitOrClose(CompletableFuture<Void> event, long nanos, Observer observer) {
        await(CompletableFuture.anyOf(event, events.closed), nanos);
        for (PathChange change; (change = events.pathChanges.poll()) != null; ) {
            observer.onPathChanged(change.previous(), change.current());
        }
        if (!event.isDone() && events.closed.isDone()) {
            throw events.closed.join();
        }
        return event.isDone();
    }

    private static boolean await(CompletableFuture<?> event, long nanos) {
        try {
            event.get(nanos, TimeUnit.NANOSECONDS);
            return true;
        } catch (TimeoutException e) {
            return false;
        } catch (ExecutionException e) {
            throw CommandFailure.of(e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw CommandFailure.failed("interrupted");
        }
    }

    private static long peerTimeoutNanos(Node node) {
        return node.settings()
                .get(Setting.duration("peer-timeout", Duration.ZERO, Duration.ofDays(1), "A shared setting."))
                .toNanos();
    }

    private static final class Events implements MessageHandler {
        final Queue<PathChange> pathChanges = new ConcurrentLinkedQueue<>();

        /** Completes with what to throw if the run was not over. */
        final CompletableFuture<RuntimeException> closed = new CompletableFuture<>();

        @Nullable
        Load load;

        @Override
        public void onMessage(Connection from, Message message) {
            if (load != null) {
                load.take(message);
            }
        }

        @Override
        public void onWritable(Connection connection) {
            if (load != null) {
                load.pump();
            }
        }

        @Override
        public void onEndOfInput(Connection connection) {
            connection.close();
        }

        @Override
        public void onPathChanged(Connection connection, ConnectionPath previous) {
            pathChanges.add(new PathChange(previous, connection.path()));
        }

        @Override
        public void onClose(Connection connection, @Nullable WeftException failure) {
            closed.complete(
                    failure != null
                            ? failure
                            : new WeftException(
                                    ErrorCode.CLOSED,
                                    "the peer at " + connection.path().remoteAddress() + " closed the connection"));
        }
    }
}
