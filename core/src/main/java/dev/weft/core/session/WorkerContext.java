package dev.weft.core.session;

import dev.weft.ErrorCode;
import dev.weft.Worker;
import dev.weft.core.link.Ports;
import dev.weft.core.loop.EventLoop;
import dev.weft.core.loop.Timers;
import dev.weft.core.memory.BufferPool;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;

/** What the sessions of one worker share. Worker's thread only, but for the getters. */
public final class WorkerContext {
    /** How often sessions with traffic are looked at; also the longest that an acknowledgement is put off. */
    static final long TICK_NANOS = TimeUnit.MILLISECONDS.toNanos(25);

    private static final int MOST_PROBING_PEERS = 64;

    private final Set<Session> sessions = new LinkedHashSet<>();
    private final Map<UUID, Session> accepted = new HashMap<>();
    private final Map<UUID, Integer> acceptedByPeer = new HashMap<>();
    private final List<Session> watched = new ArrayList<>();
    private final ByteBuffer batch = ByteBuffer.allocateDirect(Lane.BATCH_SIZE);
    private final Set<Runnable> whenClosing = new LinkedHashSet<>();
    private final Map<Class<?>, Object> shared = new HashMap<>();
    private final StandbyLinks standbyLinks = new StandbyLinks();
    private final HandshakeLimiter handshakeLimiter;
    private final HandshakeWarnings handshakeWarnings;
    private final NodeContext node;
    private final Worker api;
    private final EventLoop loop;
    private final Ports ports;
    private final Recycler<OutboundTransfer> outboundTransfers;
    private final Recycler<InboundTransfer> inboundTransfers;
    private final IdleProbes idleProbes;
    private final Timers.Timer tick;
    private boolean closing;

    public WorkerContext(NodeContext node, Worker api, EventLoop loop, Ports ports) {
        this.node = node;
        this.handshakeLimiter = new HandshakeLimiter(
                node.limits().maxHandshakes(), node.limits().handshakeTimeout(), loop.clock()::awake);
        this.handshakeWarnings = new HandshakeWarnings(loop.timers());
        this.api = api;
        this.loop = loop;
        this.ports = ports;
        BufferPool pool = node.memory().pool();
        this.outboundTransfers = new Recycler<>(() -> new OutboundTransfer(pool));
        this.inboundTransfers = new Recycler<>(() -> new InboundTransfer(pool));
        this.idleProbes = new IdleProbes(loop.clock(), loop.timers());
        this.tick = loop.timers().create(this::tick);
    }

    public NodeContext node() {
        return node;
    }

    public Limits limits() {
        return node.limits();
    }

    public EventLoop loop() {
        return loop;
    }

    public Ports ports() {
        return ports;
    }

    /** Returns the session that a peer opened with {@code token}. */
    public Optional<Session> accepted(UUID token) {
        return Optional.ofNullable(accepted.get(token));
    }

    /** Returns whether the node is closing, so that no new session may start. */
    public boolean isClosing() {
        return closing;
    }

    public HandshakeLimiter handshakeLimiter() {
        return handshakeLimiter;
    }

    public StandbyLinks standbyLinks() {
        return standbyLinks;
    }

    /** Returns this worker's one object of {@code type}, for the packages that build on this one. */
    public <T> T shared(Class<T> type, Function<WorkerContext, T> make) {
        return type.cast(shared.computeIfAbsent(type, key -> make.apply(this)));
    }

    public HandshakeWarnings handshakeWarnings() {
        return handshakeWarnings;
    }

    /** Returns the actions that call off connects in progress when the node closes. */
    public Set<Runnable> whenClosing() {
        return whenClosing;
    }

    /** Starts to drain every session. */
    public void beginClosing() {
        closing = true;
        List.copyOf(whenClosing).forEach(Runnable::run);
        List.copyOf(sessions).forEach(Session::closeWithNode);
    }

    /** Returns whether the application has been told of every session's end. */
    public boolean isDrained() {
        return sessions.stream().allMatch(Session::isOver);
    }

    /** Returns whether also the peers have been told. */
    public boolean isQuiet() {
        return sessions.isEmpty() && !ports.anyLingering();
    }

    /** Ends what is left, and the loop. */
    public void stop() {
        List.copyOf(sessions).forEach(session -> session.fail(ErrorCode.CLOSED, "the node was closed", null));
        ports.close();
        loop.stop();
    }

    Worker api() {
        return api;
    }

    Recycler<OutboundTransfer> outboundTransfers() {
        return outboundTransfers;
    }

    Recycler<InboundTransfer> inboundTransfers() {
        return inboundTransfers;
    }

    /** Returns the buffer in which lanes gather small frames. It is empty between their writes. */
    ByteBuffer batch() {
        return batch;
    }

    IdleProbes idleProbes() {
        return idleProbes;
    }

    /** Returns whether so many peers have dialled that their probes of idle links would be a load. */
    boolean isCrowded() {
        return acceptedByPeer.size() > MOST_PROBING_PEERS;
    }

    void add(Session session, UUID token, boolean isAccepted) {
        sessions.add(session);
        if (isAccepted) {
            accepted.put(token, session);
            acceptedByPeer.merge(session.peer().nodeId(), 1, Integer::sum);
        }
    }

    void remove(Session session, UUID token) {
        sessions.remove(session);
        if (accepted.remove(token, session)) {
            acceptedByPeer.computeIfPresent(session.peer().nodeId(), (peer, count) -> count == 1 ? null : count - 1);
        }
    }

    void watch(Session session) {
        watched.add(session);
        if (!tick.isRunning()) {
            tick.start(TICK_NANOS);
        }
    }

    private void tick() {
        int kept = 0;
        for (int i = 0; i < watched.size(); i++) {
            Session session = watched.get(i);
            if (session.tick()) {
                watched.set(kept++, session);
            }
        }
        while (watched.size() > kept) {
            watched.remove(watched.size() - 1);
        }
        if (kept > 0) {
            tick.start(TICK_NANOS);
        }
    }
}
