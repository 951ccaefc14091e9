package dev.weft.netty;

import dev.weft.Node;
import dev.weft.NodeBuilder;
import dev.weft.Setting;
import dev.weft.Weft;
import dev.weft.Worker;
import io.netty.channel.ChannelException;
import io.netty.channel.IoHandle;
import io.netty.channel.IoHandler;
import io.netty.channel.IoHandlerContext;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.IoRegistration;
import io.netty.channel.nio.NioIoHandle;
import io.netty.util.concurrent.ThreadAwareExecutor;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.HashSet;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * Makes a Netty event loop the thread of a Weft worker. Each loop has a node of its own, which closes with the loop.
 * The loop also runs Netty's NIO channels. Only Netty calls the instance methods.
 */
public final class WeftIoHandler implements IoHandler {
    private static final Setting<Duration> CONNECT_TIMEOUT = sharedDuration("connect-timeout");
    private static final Setting<Duration> CLOSE_TIMEOUT = sharedDuration("close-timeout");

    final Loans loans;
    final Allowance inboxes = new Allowance();
    final ExitHook exitHook;

    private final Set<Slot> slots = new HashSet<>();
    private final Queue<Slot> due = new ArrayDeque<>();
    private final ThreadAwareExecutor loop;
    private final Node node;
    private final Worker worker;
    private int served;

    private WeftIoHandler(ThreadAwareExecutor loop, NodeBuilder builder) {
        this.loop = loop;
        this.node = builder.set("progress", "manual").set("workers", "1").open();
        this.worker = node.workers().get(0);
        this.loans = new Loans(worker);
        this.exitHook = new ExitHook(worker, node.settings().get(CLOSE_TIMEOUT));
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
        return newFactory(builders, node -> {});
    }

    /**
     * Like {@link #newFactory(Supplier)}, and shows each loop's node to {@code onOpen}, on the thread that makes the group.
     * That is for watching it, as with metrics: the loop polls and closes the node.
     */
    public static IoHandlerFactory newFactory(Supplier<NodeBuilder> builders, Consumer<Node> onOpen) {
        return loop -> {
            WeftIoHandler handler = new WeftIoHandler(loop, builders.get());
            try {
                onOpen.accept(handler.node);
                return handler;
            } catch (RuntimeException | Error e) {
                handler.destroy();
                throw e;
            }
        };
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
    public int run(IoHandlerContext context) {
        boolean isIdle = due.isEmpty() && context.canBlock();
        worker.poll(isIdle ? context.delayNanos(System.nanoTime()) : 0);
        if (due.isEmpty()) {
            Thread.interrupted(); // An interrupt that a handler left behind would keep the worker from sleeping.
            return 0;
        }
        boolean isTimed = context.shouldReportActiveIoTime();
        long start = isTimed ? System.nanoTime() : 0;
        // Pipelines run here, outside Weft's callbacks. A slot that asks again waits for the next pass.
        served = due.size();
        for (int i = 0; i < served; i++) {
            due.remove().serve();
        }
        if (isTimed) {
            context.reportActiveIoTime(System.nanoTime() - start);
        }
        return served;
    }

    @Override
    public IoRegistration register(IoHandle handle) {
        if (handle instanceof NioIoHandle nio) {
            try {
                return new NioSlot(this, nio);
            } catch (IOException e) {
                throw new ChannelException("cannot register " + handle, e);
            }
        }
        if (!(handle instanceof Slot slot)) {
            throw new IllegalArgumentException("only Weft's and NIO's channels run on this event loop, not " + handle);
        }
        slots.add(slot);
        slot.seat(this);
        return slot;
    }

    @Override
    public boolean isCompatible(Class<? extends IoHandle> handleType) {
        return handleType == Slot.class || NioIoHandle.class.isAssignableFrom(handleType);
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
        loans.spares.close();
        node.close();
        exitHook.uninstall();
        Allowance.countLoops(-1);
    }

    Worker worker() {
        return worker;
    }

    /** Returns whether this pass serves only one channel. */
    boolean servesOne() {
        return served == 1;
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
