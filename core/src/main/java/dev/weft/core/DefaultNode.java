package dev.weft.core;

import dev.weft.Block;
import dev.weft.Connection;
import dev.weft.Counters;
import dev.weft.ErrorCode;
import dev.weft.Listener;
import dev.weft.MessageHandler;
import dev.weft.Node;
import dev.weft.NodeDescription;
import dev.weft.PathReport;
import dev.weft.Settings;
import dev.weft.WeftException;
import dev.weft.Worker;
import dev.weft.core.listen.NodeListener;
import dev.weft.core.loop.EventLoop;
import dev.weft.core.path.Offer;
import dev.weft.core.path.Plan;
import dev.weft.core.path.Planner;
import dev.weft.core.session.NodeContext;
import dev.weft.core.settings.CoreSettings;
import dev.weft.core.tls.Tls;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;

/** The node that {@link dev.weft.Weft} opens. */
final class DefaultNode implements Node {
    private static final int HELPER_THREADS = 8;
    private static final AtomicInteger NODES = new AtomicInteger();

    private final List<DefaultWorker> workers = new ArrayList<>();
    private final AtomicInteger turn = new AtomicInteger();
    private final AtomicBoolean closing = new AtomicBoolean();
    private final String name = "weft-" + NODES.incrementAndGet();
    private final NodeSetup setup;
    private final NodeContext context;
    private final ThreadPoolExecutor helpers;
    private final ThreadPoolExecutor lookUps;
    private volatile Optional<Tls> tls = Optional.empty();

    private DefaultNode(NodeSetup setup) {
        this.setup = setup;
        this.helpers = newPool(name + "-helper");
        this.lookUps = newPool(name + "-look-up");
        this.context = new NodeContext(
                setup.settings(),
                setup.transports(),
                setup.clock(),
                setup.blockingExecutor().orElse(lookUps));
    }

    private static ThreadPoolExecutor newPool(String threadName) {
        ThreadPoolExecutor threads = new ThreadPoolExecutor(
                HELPER_THREADS,
                HELPER_THREADS,
                5,
                TimeUnit.SECONDS,
                new LinkedBlockingQueue<>(),
                task -> {
                    Thread thread = new Thread(task, threadName);
                    thread.setDaemon(true);
                    return thread;
                },
                (late, pool) -> late.run());
        threads.allowCoreThreadTimeOut(true);
        return threads;
    }

    /** Starts the workers. The node owns {@code setup} from here on, also if this throws. */
    static Node open(NodeSetup setup) {
        DefaultNode node = new DefaultNode(setup);
        try {
            Optional<Tls> tls = Tls.from(setup.settings(), setup.sslContext(), node.name + "-keys");
            node.tls = tls;
            Executor blocking = setup.blockingExecutor().orElse(node.helpers);
            for (int i = 0; i < setup.settings().get(CoreSettings.WORKERS); i++) {
                node.workers.add(new DefaultWorker(node.context, setup, tls, blocking, node.name + "-worker-" + i));
            }
            return node;
        } catch (IOException e) {
            node.close();
            throw new WeftException(ErrorCode.LIMIT, "cannot start a worker: " + e.getMessage(), e);
        } catch (RuntimeException | Error e) {
            node.close();
            throw e;
        }
    }

    @Override
    public UUID id() {
        return context.terms().nodeId();
    }

    @Override
    public Listener listen(String uri, MessageHandler handler) {
        return NodeListener.open(workers.stream().map(DefaultWorker::handle).toList(), uri, handler, null);
    }

    @Override
    public CompletableFuture<Connection> connect(String peer, MessageHandler handler) {
        return nextWorker().connect(peer, handler);
    }

    @Override
    public CompletableFuture<Connection> connect(String peer, MessageHandler handler, Duration wait) {
        return nextWorker().connect(peer, handler, wait);
    }

    @Override
    public List<Connection> connections() {
        return List.copyOf(context.openConnections());
    }

    @Override
    public List<Worker> workers() {
        return List.copyOf(workers);
    }

    @Override
    public Settings settings() {
        return setup.settings();
    }

    @Override
    public NodeDescription describe() {
        return setup.transports().describe("");
    }

    @Override
    public void saveHost(java.nio.file.Path folder) throws IOException {
        setup.transports().saveHost(folder);
    }

    @Override
    public CompletableFuture<List<PathReport>> reach(String peer) {
        return workers.get(0).reach(peer);
    }

    @Override
    public List<PathReport> reach(NodeDescription from, NodeDescription to) {
        Plan plan = new Planner(setup.transports()::provider, from, Offer.of(to)).plan();
        return plan.after(IntStream.range(0, plan.candidates().size())
                .mapToObj(i -> plan.candidates().get(i).plausible(i == 0))
                .toList());
    }

    @Override
    public Map<String, Counters> interfaceCounters() {
        return context.interfaceCounters();
    }

    @Override
    public long failures(ErrorCode code) {
        return context.failures(code);
    }

    @Override
    public Block allocate(long size) {
        return setup.transports().allocate(size);
    }

    @Override
    public long bufferedBytes() {
        return context.memory().used();
    }

    @Override
    public long queuedBytes() {
        return context.memory().sending().used();
    }

    @Override
    public long maxBufferedBytes() {
        return context.memory().limit();
    }

    @Override
    public void close() {
        if (!closing.getAndSet(true)) {
            workers.forEach(DefaultWorker::beginClosing);
            // The first worker stops last, since it accepts the links on which the others' sessions fail over.
            int first = Math.min(1, workers.size());
            stop(workers.subList(first, workers.size()), () -> stop(workers.subList(0, first), this::release));
        }
        long deadline = System.nanoTime() + context.limits().closeTimeout() + 2 * DefaultWorker.FAREWELL_NANOS;
        // In turn, because this thread may have to drive several manual workers that talk to each other.
        List<DefaultWorker> left = new ArrayList<>(workers);
        // An interrupt must not cut the wait short: the caller may exit next, with accepted messages unsent.
        boolean interrupted = false;
        try {
            while (!left.isEmpty() && !EventLoop.isInCallback() && System.nanoTime() - deadline < 0) {
                interrupted |= Thread.interrupted();
                left.removeIf(worker -> worker.handle().driver().awaitFinishBriefly());
            }
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    @Override
    public String toString() {
        return "node " + id();
    }

    private static void stop(List<DefaultWorker> some, Runnable then) {
        AtomicInteger running = new AtomicInteger(some.size() + 1);
        Runnable onStopped = () -> {
            if (running.decrementAndGet() == 0) {
                then.run();
            }
        };
        some.forEach(worker -> worker.stopWhenQuiet(onStopped));
        onStopped.run();
    }

    private void release() {
        context.memory().close();
        setup.transports().close();
        helpers.shutdown();
        lookUps.shutdown();
        tls.ifPresent(Tls::close);
    }

    private DefaultWorker nextWorker() {
        return workers.get(Math.floorMod(turn.getAndIncrement(), workers.size()));
    }
}
