package dev.weft.core;

import dev.weft.Connection;
import dev.weft.Listener;
import dev.weft.MessageHandler;
import dev.weft.PathReport;
import dev.weft.Settings;
import dev.weft.SocketFilter;
import dev.weft.WeftException;
import dev.weft.Worker;
import dev.weft.core.dial.Connector;
import dev.weft.core.dial.DialQueue;
import dev.weft.core.dial.Survey;
import dev.weft.core.dial.WaitingConnect;
import dev.weft.core.link.Ports;
import dev.weft.core.listen.NodeListener;
import dev.weft.core.listen.WorkerHandle;
import dev.weft.core.loop.Driver;
import dev.weft.core.loop.EventLoop;
import dev.weft.core.loop.ManualDriver;
import dev.weft.core.loop.ThreadDriver;
import dev.weft.core.session.NodeContext;
import dev.weft.core.session.WorkerContext;
import dev.weft.core.settings.CoreSettings;
import dev.weft.core.tls.Tls;
import java.io.IOException;
import java.nio.channels.SelectableChannel;
import java.nio.channels.SelectionKey;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** A loop, the thread or caller that drives it, and the sessions on it. */
final class DefaultWorker implements Worker, WorkerHandle.Source {
    private static final long CLOSING_CHECK_NANOS = TimeUnit.MILLISECONDS.toNanos(2);
    /** How long a drained node stays for its peers' last frames. */
    static final long FAREWELL_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final EventLoop loop;
    private final WorkerContext context;
    private final Driver driver;
    private final DialQueue dials;
    private final ApplicationChannels channels;

    DefaultWorker(NodeContext node, NodeSetup setup, Optional<Tls> tls, Executor blockingExecutor, String name)
            throws IOException {
        Settings settings = setup.settings();
        String progress = settings.get(CoreSettings.PROGRESS);
        long spinNanos = progress.equals("sleep")
                ? 0
                : settings.get(CoreSettings.SPIN_TIME).toNanos();
        this.loop = new EventLoop(setup.clock(), blockingExecutor, spinNanos);
        this.context = new WorkerContext(node, this, loop, new Ports(setup.transports(), loop, tls, node.memory()));
        this.dials = new DialQueue(loop);
        this.channels = new ApplicationChannels(loop);
        this.driver = progress.equals("manual")
                ? new ManualDriver(loop)
                : new ThreadDriver(loop, name, !progress.equals("spin"));
    }

    @Override
    public void execute(Runnable task) {
        requireAccepted(loop.offer(task));
    }

    @Override
    public void schedule(Runnable task, Duration delay) {
        requireAccepted(loop.schedule(task, TimeUnit.NANOSECONDS.convert(delay)));
    }

    @Override
    public boolean isCurrentThread() {
        return loop.isCurrentThread();
    }

    @Override
    public Listener listen(String uri, MessageHandler handler) {
        return NodeListener.open(List.of(handle()), uri, handler, null);
    }

    @Override
    public Listener listen(String uri, MessageHandler handler, SocketFilter filter) {
        return NodeListener.open(List.of(handle()), uri, handler, Objects.requireNonNull(filter, "filter"));
    }

    @Override
    public SelectionKey register(SelectableChannel channel, int interests, Consumer<SelectionKey> onReady)
            throws IOException {
        return channels.register(channel, interests, onReady);
    }

    @Override
    public CompletableFuture<Connection> connect(String peer, MessageHandler handler) {
        return counted(Connector.connect(context, dials, peer, handler));
    }

    @Override
    public CompletableFuture<Connection> connect(String peer, MessageHandler handler, Duration wait) {
        return counted(WaitingConnect.start(
                context, () -> Connector.connect(context, dials, peer, handler), TimeUnit.NANOSECONDS.convert(wait)));
    }

    private CompletableFuture<Connection> counted(CompletableFuture<Connection> connect) {
        connect.whenComplete((connection, failure) -> {
            if (failure instanceof WeftException explained) {
                context.node().countFailure(explained.code());
            }
        });
        return connect;
    }

    @Override
    public int poll() {
        return driver.poll(0);
    }

    @Override
    public int poll(long timeoutNanos) {
        return driver.poll(timeoutNanos);
    }

    @Override
    public void wake() {
        loop.wake();
    }

    CompletableFuture<List<PathReport>> reach(String peer) {
        return Survey.reach(context, dials, peer);
    }

    @Override
    public WorkerHandle handle() {
        return new WorkerHandle(context, driver);
    }

    /** Drains the sessions. Listeners stay bound meanwhile, so a draining session can fail over. */
    void beginClosing() {
        loop.execute(context::beginClosing);
    }

    /** Stops the loop once {@link #beginClosing} has done its work. */
    void stopWhenQuiet(Runnable onStopped) {
        loop.execute(() -> stopWhenQuiet(Long.MAX_VALUE, onStopped));
    }

    private void stopWhenQuiet(long deadline, Runnable onStopped) {
        long now = loop.clock().now();
        if (context.isQuiet() || now >= deadline) {
            context.stop();
            onStopped.run();
        } else {
            long next = context.isDrained() ? Math.min(deadline, now + FAREWELL_NANOS) : deadline;
            loop.timers().create(() -> stopWhenQuiet(next, onStopped)).start(CLOSING_CHECK_NANOS);
        }
    }

    private static void requireAccepted(boolean accepted) {
        if (!accepted) {
            throw new RejectedExecutionException("the node is closed");
        }
    }
}
