package dev.weft.core.link;

import dev.weft.core.datagram.ReliablePort;
import dev.weft.core.loop.EventLoop;
import dev.weft.core.loop.Poller;
import dev.weft.core.memory.MemoryBudget;
import dev.weft.core.tls.Tls;
import dev.weft.spi.Address;
import dev.weft.spi.Binding;
import dev.weft.spi.DatagramPort;
import dev.weft.spi.HandOverPort;
import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.ListenRequest;
import dev.weft.spi.Port;
import dev.weft.spi.PortContext;
import dev.weft.spi.StreamPort;
import dev.weft.spi.Transport;
import dev.weft.spi.TransportProvider;
import java.io.IOException;
import java.nio.channels.SelectableChannel;
import java.nio.channels.SelectionKey;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A plugin's port on one worker. It keeps the plugin's mistakes from the worker and from other transports. */
public final class OpenPort implements Poller, PortContext {
    private static final Logger LOG = LoggerFactory.getLogger(OpenPort.class);

    private final Set<Channel> channels = new LinkedHashSet<>();
    private final String name;
    private final EventLoop loop;
    private final Optional<Tls> tls;
    private final MemoryBudget memory;
    private final StreamPort port;
    private final EventLoop.Step recovery;
    /** What the plugin has thrown. */
    private @Nullable Throwable fault;

    private boolean closed;

    OpenPort(TransportProvider provider, Transport transport, EventLoop loop, Optional<Tls> tls, MemoryBudget memory)
            throws IOException {
        this.name = provider.name();
        this.loop = loop;
        this.tls = tls;
        this.memory = memory;
        this.recovery = loop.step(this::recover);
        Port opened = transport.open(this);
        this.port = opened instanceof DatagramPort datagrams
                ? new ReliablePort(datagrams, this, loop.clock()::lastSourceNanos, provider::format, memory)
                : (StreamPort) opened;
        loop.add(this);
    }

    public String name() {
        return name;
    }

    public boolean connectsInKernel() {
        return port.connectsInKernel();
    }

    /** Returns the class of the ports to which accepted channels can move, if they can. */
    public Optional<Class<?>> handOverType() {
        return port instanceof HandOverPort ? Optional.of(port.getClass()) : Optional.empty();
    }

    HandOverPort handOverPort() {
        return (HandOverPort) port;
    }

    /** Starts to open a channel. {@code owner} hears of it later, never inside this call. */
    public Channel dial(InterfaceDescription local, Address remote, Channel.Owner owner) throws IOException {
        Opening opening = new Opening(this, true);
        return opening.begin(port.dial(local, remote, opening), owner);
    }

    /** Starts to accept channels. {@code acceptor} must give each an owner, or turn it away. */
    public Binding listen(ListenRequest request, Consumer<Channel> acceptor) throws IOException {
        return port.listen(request, link -> {
            Opening opening = new Opening(this, false);
            acceptor.accept(opening.begin(link, Channel.NOBODY));
            return opening;
        });
    }

    EventLoop loop() {
        return loop;
    }

    Optional<Tls> tls() {
        return tls;
    }

    public MemoryBudget memory() {
        return memory;
    }

    Set<Channel> channels() {
        return channels;
    }

    boolean isClosed() {
        return closed;
    }

    void close() {
        if (!closed) {
            List.copyOf(channels).forEach(Channel::close);
            closed = true;
            loop.remove(this);
            try {
                port.close();
            } catch (RuntimeException | Error e) {
                LOG.warn("Transport {} failed to close its port", name, e);
            }
        }
    }

    /** Allocates nothing, since the heap may be full. A link may have lost bytes, so none is read any further. */
    private void fail(Throwable cause) {
        if (fault == null || fault instanceof OutOfMemoryError) {
            fault = cause;
        }
        recovery.request();
    }

    boolean hasFault() {
        return fault != null;
    }

    private void recover() {
        Throwable cause = fault;
        if (cause == null) {
            return;
        }
        // A full heap is not the plugin's mistake, so its listeners stay, and sessions can come back through them.
        boolean survives = cause instanceof OutOfMemoryError;
        LOG.error(
                "Transport {} failed; its {} on this worker are closed",
                name,
                survives ? "links" : "links and listeners",
                cause);
        IOException failure = new IOException("the " + name + " plugin failed: " + cause, cause);
        List.copyOf(channels).forEach(channel -> channel.onFailed(failure));
        if (!survives) {
            close();
        }
        fault = null;
    }

    @Override
    public int poll() {
        try {
            return closed || fault != null ? 0 : port.poll();
        } catch (RuntimeException | Error e) {
            fail(e);
            return 1;
        }
    }

    @Override
    public boolean needsSelect() {
        try {
            return !closed && port.needsSelect();
        } catch (RuntimeException | Error e) {
            fail(e);
            return false;
        }
    }

    @Override
    public long arm() {
        try {
            return !closed && port.arm() ? port.nanosUntilDeadline() : 0;
        } catch (RuntimeException | Error e) {
            fail(e);
            return 0;
        }
    }

    @Override
    public void disarm() {
        try {
            if (!closed) {
                port.disarm();
            }
        } catch (RuntimeException | Error e) {
            fail(e);
        }
    }

    @Override
    public SelectionKey register(SelectableChannel channel, int interests, Consumer<SelectionKey> onReady)
            throws IOException {
        return loop.register(channel, interests, key -> {
            try {
                onReady.accept(key);
            } catch (RuntimeException | Error e) {
                if (!(e instanceof OutOfMemoryError)) {
                    key.cancel();
                }
                fail(e);
            }
        });
    }

    @Override
    public void execute(Runnable task) {
        loop.execute(() -> {
            try {
                task.run();
            } catch (RuntimeException | Error e) {
                fail(e);
            }
        });
    }

    @Override
    public boolean maySleep() {
        return loop.maySleep();
    }

    @Override
    public void wake() {
        loop.wake();
    }

    @Override
    public void executeBlocking(Runnable task) {
        loop.executeBlocking(task);
    }

    @Override
    public long nanoTime() {
        return loop.nanoTime();
    }
}
