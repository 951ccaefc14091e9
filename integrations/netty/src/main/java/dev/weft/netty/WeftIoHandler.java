package dev.weft.netty;

import dev.weft.Node;
import dev.weft.NodeBuilder;
import dev.weft.Setting;
import dev.weft.Weft;
import dev.weft.Worker;
import io.netty.channel.IoHandle;
import io.netty.channel.IoHandler;
import io.netty.channel.IoHandlerContext;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.IoRegistration;
import io.netty.util.concurrent.ThreadAwareExecutor;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.HashSet;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.function.Supplier;

/**
 * Makes a Netty event loop the thread of a Weft worker. Each loop has a node of its own, which closes with the loop.
 * After an event the loop spins for {@code spin-time}, and then sleeps. Only Netty calls the instance methods.
 */
public final class WeftIoHandler implements IoHandler {
    private static final Setting<Duration> SPIN_TIME = sharedDuration("spin-time");
    private static final Setting<Duration> CONNECT_TIMEOUT = sharedDuration("connect-timeout");
    private static final Setting<Duration> CLOSE_TIMEOUT = sharedDuration("close-timeout");

    /** An answer that takes longer may be waiting for this very core. */
    private static final long YIELD_AFTER_NANOS = 15_000;

    final Loans loans = new Loans();
    final Allowance inboxes = new Allowance();
    final ExitHook exitHook;

    private final Set<Slot> slots = new HashSet<>();
    private final Queue<Slot> due = new ArrayDeque<>();
    private final ThreadAwareExecutor loop;
    private final Node node;
    private final Worker worker;
    private final long spinNanos;
    private long lastEventNanos;

    private WeftIoHandler(ThreadAwareExecutor loop, NodeBuilder builder) {
        this.loop = loop;
        this.node = builder.set("progress", "manual").set("workers", "1").open();
        this.worker = node.workers().get(0);
        this.exitHook = new ExitHook(worker, node.settings().get(CLOSE_TIMEOUT));
        this.spinNanos = node.settings().get(SPIN_TIME).toNanos();
        this.lastEventNanos = System.nanoTime() - spinNanos;
        Allowance.countLoops(1);
    }

    /** Returns a factory whose nodes take their settings as {@link Weft#open} does. Any thread. */
    public static IoHandlerFactory newFactory() {
        return newFactory(Weft::builder);
    }

    /**
     * Returns a factory that asks {@code builders} for one builder per loop, on the thread that makes the group. It
     * overrides {@code progress} and {@code workers}. A bad setting makes the group's constructor throw. Any thread.
     */
    public static IoHandlerFactory newFactory(Supplier<NodeBuilder> builders) {
        return loop -> new WeftIoHandler(loop, builders.get());
    }

    private static Setting<Duration> sharedDuration(String key) {
        return Setting.duration(key, Duration.ZERO, Duration.ofDays(1), "One of Weft's shared settings.");
    }

    @Override
    public void initialize() {
        worker.poll(); // Makes this the worker's thread.
        exitHook.install();
    }

    @Override
    @SuppressWarnings("ThreadPriorityCheck") // Yielding is for speed only.
    public int run(IoHandlerContext context) {
        long now = System.nanoTime();
        boolean isIdle = due.isEmpty() && context.canBlock();
        boolean sleeps = isIdle && now - lastEventNanos >= spinNanos;
        int events = worker.poll(sleeps ? context.delayNanos(now) : 0);
        if (events == 0 && due.isEmpty() && isIdle) {
            Thread.interrupted(); // An interrupt that a handler left behind would keep the worker from sleeping.
            if (!sleeps && now - lastEventNanos >= YIELD_AFTER_NANOS) {
                Thread.yield();
            } else {
                Thread.onSpinWait();
            }
            return 0;
        }
        long start = sleeps ? System.nanoTime() : now;
        // Pipelines run here, outside Weft's callbacks. A slot that asks again waits for the next pass.
        int served = due.size();
        for (int i = 0; i < served; i++) {
            due.remove().serve();
        }
        lastEventNanos = System.nanoTime();
        if (context.shouldReportActiveIoTime()) {
            context.reportActiveIoTime(lastEventNanos - start);
        }
        return served;
    }

    @Override
    public IoRegistration register(IoHandle handle) {
        if (!(handle instanceof Slot slot)) {
            throw new IllegalArgumentException("only Weft's channels run on this event loop, not " + handle);
        }
        slots.add(slot);
        slot.seat(this);
        return slot;
    }

    @Override
    public boolean isCompatible(Class<? extends IoHandle> handleType) {
        return handleType == Slot.class;
    }

    @Override
    public void wakeup() {
        if (!loop.isExecutorThread(Thread.currentThread())) {
            worker.wake();
        }
    }

    @Override
    public void prepareToDestroy() {
        List.copyOf(slots).forEach(Slot::close);
    }

    @Override
    public void destroy() {
        node.close();
        exitHook.uninstall();
        Allowance.countLoops(-1);
    }

    Worker worker() {
        return worker;
    }

    Duration connectTimeout() {
        return node.settings().get(CONNECT_TIMEOUT);
    }

    void schedule(Slot slot) {
        due.add(slot);
    }

    void remove(Slot slot) {
        slots.remove(slot);
    }
}
