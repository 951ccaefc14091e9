package dev.weft.shm;

import dev.weft.spi.Address;
import dev.weft.spi.Binding;
import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.LinkHandler;
import dev.weft.spi.ListenRequest;
import dev.weft.spi.PortContext;
import dev.weft.spi.StreamLink;
import dev.weft.spi.StreamPort;
import dev.weft.spi.TransportException;
import java.io.IOException;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One worker's links. It polls those that are in use; the rest wait for their doorbells, so that any number of idle
 * links cost a busy one nothing.
 */
final class ShmPort implements StreamPort {
    /** So few links are cheap enough to poll even when idle, which spares their next message the doorbell. */
    private static final int ALWAYS_POLLED = 8;

    private static final long IDLE_NANOS = 5_000_000;

    /** How often a busy worker listens for the doorbells of links that it does not poll. */
    static final long SELECT_NANOS = 20_000;

    /** Long enough that growing a ring again, which takes a few milliseconds, costs a link next to nothing. */
    static final long SWEEP_NANOS = 500_000_000;

    private static final int STEPS_PER_CLOCK_READ = 64;
    private static final int STAGING_SIZE = 64 * 1024;

    final ShmTransport transport;
    final PortContext context;
    final PendingDials pendingDials;
    final ByteBuffer scratch = ByteBuffer.allocateDirect(64);

    private final Set<StreamLink> links = new HashSet<>();
    private final Set<ShmBinding> bindings = new HashSet<>();
    private final List<ShmLink> swept = new ArrayList<>();
    private ShmLink[] polled = new ShmLink[ALWAYS_POLLED];
    private @Nullable ByteBuffer staging;
    private int polledCount;
    private boolean hasClosedLinks;
    private int steps;
    private long lastRetirementNanos;
    private long lastSweepNanos;
    private long lastSelectNanos;

    ShmPort(ShmTransport transport, PortContext context) {
        this.transport = transport;
        this.context = context;
        this.pendingDials = new PendingDials(transport.directory, context);
        this.lastRetirementNanos = context.nanoTime();
        this.lastSelectNanos = lastRetirementNanos;
    }

    @Override
    public Binding listen(ListenRequest request, Function<StreamLink, LinkHandler> acceptor) throws IOException {
        if (request.interfaces().isEmpty()) {
            throw new TransportException(
                    "the interfaces setting leaves out shared memory", "add " + ShmAddress.DEVICE + " to it");
        }
        ShmAddress address =
                ShmAddress.decode(request.interfaces().get(0).addresses().get(0));
        if (request.uri().isPresent() && !request.secondary()) {
            address = address.named(request.uri().get());
        }
        if (address.name().isEmpty()) {
            address = address.named(HexFormat.of().toHexDigits(transport.randomId()));
        }
        ShmBinding binding = new ShmBinding(this, address, acceptor);
        bindings.add(binding);
        return binding;
    }

    @Override
    public StreamLink dial(InterfaceDescription local, Address remote, LinkHandler handler) throws IOException {
        return Dial.start(this, ShmAddress.decode(remote), handler);
    }

    @Override
    public int poll() {
        int events = pendingDials.poll();
        // Handlers may add links, but only tidy() takes any away.
        for (int i = 0; i < polledCount; i++) {
            events += polled[i].poll();
        }
        if (hasClosedLinks) {
            tidy(false);
        }
        if (polledCount > ALWAYS_POLLED || !swept.isEmpty()) {
            steps += 1 + events;
            if (steps >= STEPS_PER_CLOCK_READ) {
                steps = 0;
                onTime(context.nanoTime());
            }
        }
        return events;
    }

    private void onTime(long now) {
        if (polledCount > ALWAYS_POLLED && now - lastRetirementNanos >= IDLE_NANOS) {
            lastRetirementNanos = now;
            tidy(true);
        }
        if (now - lastSweepNanos >= SWEEP_NANOS) {
            lastSweepNanos = now;
            sweep();
        }
    }

    private void sweep() {
        // Backwards, since the handler of a link that fails may add others.
        for (int i = swept.size() - 1; i >= 0; i--) {
            ShmLink link = swept.get(i);
            if (!link.sweep()) {
                link.isSwept = false;
                Collections.swap(swept, i, swept.size() - 1);
                swept.remove(swept.size() - 1);
            }
        }
    }

    private void tidy(boolean retireIdle) {
        hasClosedLinks = false;
        int count = polledCount;
        int kept = 0;
        for (int i = 0; i < count; i++) {
            ShmLink link = polled[i];
            if (link.isClosed() || (retireIdle && polledCount > ALWAYS_POLLED && retire(link))) {
                link.isPolled = false;
                polledCount--;
            } else {
                polled[kept++] = link;
            }
        }
        Arrays.fill(polled, kept, count, null);
    }

    /** Hands a link over to its doorbell, unless it was used since the last call. */
    private static boolean retire(ShmLink link) {
        if (link.wasActive) {
            link.wasActive = false;
            return false;
        }
        link.arm();
        VarHandle.fullFence();
        if (link.hasWork()) {
            link.disarm();
            return false;
        }
        return true;
    }

    @Override
    public boolean needsSelect() {
        if (links.size() <= polledCount) {
            return false;
        }
        long now = context.nanoTime();
        if (now - lastSelectNanos < SELECT_NANOS) {
            return false;
        }
        lastSelectNanos = now;
        return true;
    }

    @Override
    public boolean arm() {
        for (int i = 0; i < polledCount; i++) {
            polled[i].arm();
        }
        VarHandle.fullFence();
        for (int i = 0; i < polledCount; i++) {
            if (polled[i].hasWork()) {
                return false;
            }
        }
        return true;
    }

    @Override
    public void disarm() {
        for (int i = 0; i < polledCount; i++) {
            polled[i].disarm();
        }
    }

    @Override
    public long nanosUntilDeadline() {
        return Math.min(pendingDials.nanosUntilCheck(), nanosUntilSweep());
    }

    private long nanosUntilSweep() {
        if (swept.isEmpty()) {
            return Long.MAX_VALUE;
        }
        steps = STEPS_PER_CLOCK_READ; // The pass that ends the sleep must see the time.
        return Math.max(0, lastSweepNanos + SWEEP_NANOS - context.nanoTime());
    }

    /** Returns a buffer for lent bytes that have no better place. It is the caller's until that returns. */
    ByteBuffer staging() {
        if (staging == null) {
            staging = ByteBuffer.allocateDirect(STAGING_SIZE);
        }
        return staging;
    }

    void startSweeping(ShmLink link) {
        if (!link.isSwept) {
            link.isSwept = true;
            swept.add(link);
        }
    }

    void startPolling(ShmLink link) {
        if (polledCount == polled.length) {
            polled = Arrays.copyOf(polled, 2 * polledCount);
        }
        polled[polledCount++] = link;
        link.isPolled = true;
    }

    int polledLinks() {
        return polledCount;
    }

    void opened(StreamLink link) {
        links.add(link);
    }

    void closed(StreamLink link) {
        links.remove(link);
        hasClosedLinks = true;
    }

    void closed(ShmBinding binding) {
        bindings.remove(binding);
    }

    @Override
    public void close() {
        List.copyOf(bindings).forEach(Binding::close);
        List.copyOf(links).forEach(StreamLink::close);
    }
}
