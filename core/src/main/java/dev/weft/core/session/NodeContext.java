package dev.weft.core.session;

import dev.weft.Connection;
import dev.weft.ConnectionPath;
import dev.weft.Counters;
import dev.weft.ErrorCode;
import dev.weft.NodeDescription;
import dev.weft.Settings;
import dev.weft.WeftException;
import dev.weft.core.memory.MemoryBudget;
import dev.weft.core.plugin.Transports;
import dev.weft.core.settings.CoreSettings;
import dev.weft.core.wire.Terms;
import java.security.SecureRandom;
import java.util.Collections;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.LongSupplier;

/** What the workers of one node share. Any thread. */
public final class NodeContext {
    private static final long RECENT_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    /** About what an idle session takes of the heap. */
    private static final int SESSION_BYTES = 4 << 10;

    private final SecureRandom random = new SecureRandom();
    private final AtomicInteger connections = new AtomicInteger();
    private final AtomicInteger tickets = new AtomicInteger(random.nextInt());
    private final Map<String, MutableCounters> countersByInterface = new ConcurrentHashMap<>();
    private final Map<String, Snapshot> snapshots = new ConcurrentHashMap<>();
    private final Set<Connection> open = ConcurrentHashMap.newKeySet();
    private final Map<ErrorCode, Long> failures = new ConcurrentHashMap<>();
    private final PathLog pathLog = new PathLog();
    private final Limits limits;
    private final boolean allowsBypass;
    private final Terms terms;
    private final Transports transports;
    private final MemoryBudget memory;
    private final LongSupplier clock;
    private final Executor lookUps;

    public NodeContext(Settings settings, Transports transports, LongSupplier clock, Executor lookUps) {
        this.lookUps = lookUps;
        this.limits = Limits.of(settings);
        this.allowsBypass = settings.get(CoreSettings.ALLOW_BYPASS);
        this.terms = new Terms(
                UUID.randomUUID(),
                (int) TimeUnit.NANOSECONDS.toMillis(limits.peerTimeout()),
                limits.maxMessageSize(),
                Terms.CAPABILITIES);
        this.transports = transports;
        this.memory = new MemoryBudget(
                settings.find(CoreSettings.MAX_BUFFERED_BYTES), settings.get(CoreSettings.WORKERS), clock);
        this.clock = clock;
    }

    public Limits limits() {
        return limits;
    }

    public boolean allowsBypass() {
        return allowsBypass;
    }

    public Terms terms() {
        return terms;
    }

    public Transports transports() {
        return transports;
    }

    /** Returns where names are looked up: apart from other blocking work, so that a dead name server delays no failover. */
    public Executor lookUps() {
        return lookUps;
    }

    /** Returns the live set of the connections that applications have been given and that have not ended. */
    public Set<Connection> openConnections() {
        return open;
    }

    public void countFailure(ErrorCode code) {
        failures.merge(code, 1L, Long::sum);
    }

    public long failures(ErrorCode code) {
        return failures.getOrDefault(code, 0L);
    }

    public PathLog pathLog() {
        return pathLog;
    }

    public Map<String, Counters> interfaceCounters() {
        return Collections.unmodifiableMap(new TreeMap<>(countersByInterface));
    }

    /** Returns a description from the last moment, so that thousands of sessions that fail over read the host once. */
    public NodeDescription recentDescription(String named) {
        return snapshots.compute(
                        named,
                        (name, last) -> last != null && clock.getAsLong() - last.taken < RECENT_NANOS
                                ? last
                                : new Snapshot(transports.describe(name), clock.getAsLong()))
                .description;
    }

    public int nextTicket() {
        return tickets.getAndIncrement();
    }

    /** Returns 128 random bits. */
    public UUID newToken() {
        return new UUID(random.nextLong(), random.nextLong());
    }

    /** Returns a key for a region, which no peer can guess. */
    long newKey() {
        return random.nextLong();
    }

    /** Counts one more connection, or throws {@link ErrorCode#LIMIT}. */
    void addConnection() {
        if (connections.incrementAndGet() > limits.maxConnections()) {
            connections.decrementAndGet();
            throw new WeftException(
                    ErrorCode.LIMIT, "the node has reached max-connections, " + limits.maxConnections());
        }
        memory.chargeFixed(SESSION_BYTES);
    }

    void removeConnection() {
        connections.decrementAndGet();
        memory.chargeFixed(-SESSION_BYTES);
    }

    public MemoryBudget memory() {
        return memory;
    }

    MutableCounters interfaceCounters(ConnectionPath path) {
        return countersByInterface.computeIfAbsent(
                path.transport() + "/" + path.localDevice(), name -> new MutableCounters());
    }

    private record Snapshot(NodeDescription description, long taken) {}
}
