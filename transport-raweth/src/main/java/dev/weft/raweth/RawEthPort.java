package dev.weft.raweth;

import dev.weft.linux.DescriptorWatcher;
import dev.weft.raweth.io.FrameSocket;
import dev.weft.spi.DatagramEndpoint;
import dev.weft.spi.DatagramHandler;
import dev.weft.spi.DatagramPort;
import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.NetworkDevice;
import dev.weft.spi.PortContext;
import dev.weft.spi.TransportException;
import java.io.IOException;
import java.net.URI;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One worker's endpoints. Their sockets are opened and closed off the worker, because that is slow. */
final class RawEthPort implements DatagramPort {
    private static final long FLUSH_RETRY_NANOS = 100_000;

    private final PortContext context;
    private final RawEthTransport transport;

    /** Replaced on each change, so that a handler may open and close endpoints during a pass. */
    private RawEndpoint[] endpoints = {};

    private @Nullable DescriptorWatcher watcher;

    RawEthPort(PortContext context, RawEthTransport transport) {
        this.context = context;
        this.transport = transport;
    }

    @Override
    public DatagramEndpoint open(InterfaceDescription local, Optional<URI> uri, DatagramHandler handler)
            throws IOException {
        NetworkDevice device = transport.device(local);
        if (watcher == null) {
            watcher = new DescriptorWatcher("weft-raweth-watcher", context::wake);
        }
        RawAddress address = transport.newAddress(device);
        CompletableFuture<FrameSocket> opening = new CompletableFuture<>();
        context.executeBlocking(() -> {
            try {
                opening.complete(transport.openSocket(device, address));
            } catch (IOException | RuntimeException | Error e) {
                opening.completeExceptionally(e);
            }
            context.wake();
        });
        RawEndpoint endpoint = new RawEndpoint(this, device, address, transport.vlanPriority(), opening, handler);
        endpoints = Stream.concat(Arrays.stream(endpoints), Stream.of(endpoint)).toArray(RawEndpoint[]::new);
        return endpoint;
    }

    @Override
    public List<InterfaceDescription> select(URI uri, List<InterfaceDescription> interfaces) throws IOException {
        if (uri.getAuthority() == null || uri.getPath().length() > 1 || uri.getQuery() != null) {
            throw new IllegalArgumentException("expected raweth://DEVICE, as in raweth://eth0");
        }
        List<InterfaceDescription> named = DatagramPort.super.select(uri, interfaces);
        Optional<String> refusal = transport.lastRefusalOf(uri.getAuthority());
        if (named.isEmpty() && refusal.isPresent()) {
            throw new TransportException(uri.getAuthority() + " is not usable: " + refusal.get(), "");
        }
        return named;
    }

    void watch(FrameSocket socket) throws IOException {
        Objects.requireNonNull(watcher).add(socket.descriptor());
    }

    void forget(RawEndpoint endpoint, @Nullable FrameSocket socket) {
        endpoints = Arrays.stream(endpoints).filter(other -> other != endpoint).toArray(RawEndpoint[]::new);
        if (socket != null) {
            Objects.requireNonNull(watcher).remove(socket.descriptor());
        }
    }

    /** Closes a socket that the worker will not touch again; one that is still being opened, on the opening thread. */
    void release(CompletableFuture<FrameSocket> socket) {
        if (socket.isDone()) {
            context.executeBlocking(() -> socket.thenAccept(FrameSocket::close));
        } else {
            socket.thenAccept(FrameSocket::close);
        }
    }

    @Override
    public int poll() {
        int events = 0;
        for (RawEndpoint endpoint : endpoints) {
            events += endpoint.poll();
        }
        return events;
    }

    @Override
    public boolean needsSelect() {
        return false;
    }

    @Override
    public boolean arm() {
        for (RawEndpoint endpoint : endpoints) {
            if (!endpoint.arm()) {
                return false;
            }
        }
        if (watcher != null) {
            watcher.arm();
        }
        return true;
    }

    @Override
    public void disarm() {
        if (watcher != null) {
            watcher.disarm();
        }
    }

    @Override
    public long nanosUntilDeadline() {
        for (RawEndpoint endpoint : endpoints) {
            if (endpoint.isBacklogged()) {
                return FLUSH_RETRY_NANOS;
            }
        }
        return Long.MAX_VALUE;
    }

    @Override
    public void close() {
        for (RawEndpoint endpoint : endpoints) {
            endpoint.close();
        }
        if (watcher != null) {
            watcher.close();
        }
    }
}
