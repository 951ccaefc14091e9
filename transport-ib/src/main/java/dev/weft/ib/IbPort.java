package dev.weft.ib;

import dev.weft.linux.DescriptorWatcher;
import dev.weft.spi.Address;
import dev.weft.spi.Binding;
import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.LinkHandler;
import dev.weft.spi.ListenRequest;
import dev.weft.spi.StreamLink;
import dev.weft.spi.StreamPort;
import dev.weft.spi.TransportException;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.channels.ClosedChannelException;
import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import org.slf4j.LoggerFactory;

/** One worker's adapters, each opened when it is first used. */
final class IbPort implements StreamPort {
    private static final SecureRandom RANDOM = new SecureRandom();

    private final Environment environment;
    private final DescriptorWatcher watcher;
    // Replaced, not changed, because a handler may open an adapter while another is polled.
    private Adapter[] adapters = {};
    private volatile boolean signalled;
    private boolean closed;

    IbPort(Environment environment) throws IOException {
        this.environment = environment;
        // Always armed: a port can go down while the worker spins, and a completion queue is silent unless armed
        // itself.
        watcher = new DescriptorWatcher("weft-ib-watcher", () -> {
            signalled = true;
            environment.worker().wake();
        });
        watcher.arm();
    }

    @Override
    public Binding listen(ListenRequest request, Function<StreamLink, LinkHandler> acceptor) throws IOException {
        long id = RANDOM.nextLong();
        List<Address> addresses = new ArrayList<>();
        IOException failure = null;
        for (InterfaceDescription description : chosenBy(request)) {
            LocalPort local = LocalPort.of(description);
            try {
                addresses.add(new Address(
                        local.name(),
                        adapter(local).wireup().listen(local, id, acceptor).pack()));
            } catch (IOException e) {
                LoggerFactory.getLogger(IbPort.class).warn("Cannot listen on {}: {}", local.name(), e.getMessage());
                failure = e;
            }
        }
        if (failure != null && addresses.isEmpty()) {
            throw failure;
        }
        return new Binding() {
            @Override
            public List<Address> addresses() {
                return List.copyOf(addresses);
            }

            @Override
            public void close() {
                for (Adapter adapter : adapters) {
                    adapter.wireup().stopListening(id);
                }
            }
        };
    }

    private static List<InterfaceDescription> chosenBy(ListenRequest request) throws IOException {
        if (request.uri().isEmpty()) {
            return request.interfaces();
        }
        // Not getHost: an adapter's name may hold an underscore.
        String text = request.uri().get().getSchemeSpecificPart();
        if (!text.matches("//[^/:?@]+(:\\d+)?/?")) {
            throw new IllegalArgumentException(
                    "expected ib://ADAPTER:PORT, such as ib://mlx5_0:1, ib://ADAPTER or ib://*");
        }
        String name = text.replace("/", "");
        List<InterfaceDescription> chosen = request.interfaces().stream()
                .filter(it -> name.equals("*")
                        || it.device().equals(name)
                        || it.device().startsWith(name + ":"))
                .toList();
        if (chosen.isEmpty()) {
            throw new TransportException(
                    name + " is not among the usable RDMA ports "
                            + request.interfaces().stream()
                                    .map(InterfaceDescription::device)
                                    .toList(),
                    "weft info says why a port is not usable");
        }
        return chosen;
    }

    @Override
    public StreamLink dial(InterfaceDescription local, Address remote, LinkHandler handler) throws IOException {
        IbAddress peer;
        try {
            peer = IbAddress.unpack(remote.bytes());
        } catch (IllegalArgumentException e) {
            throw new ProtocolException(e.getMessage());
        }
        Route route = Route.between(LocalPort.of(local), peer);
        return adapter(route.local()).wireup().dial(route, RANDOM.nextLong(), handler);
    }

    private Adapter adapter(LocalPort local) throws IOException {
        if (closed) {
            throw new ClosedChannelException();
        }
        adapters = Arrays.stream(adapters).filter(Adapter::isOpen).toArray(Adapter[]::new);
        for (Adapter adapter : adapters) {
            if (adapter.name().equals(local.name())) {
                return adapter;
            }
        }
        Adapter opened = Adapter.open(environment, local, watcher);
        adapters = Arrays.copyOf(adapters, adapters.length + 1);
        adapters[adapters.length - 1] = opened;
        return opened;
    }

    List<Adapter> adapters() {
        return List.of(adapters);
    }

    @Override
    public int poll() {
        int events = 0;
        for (Adapter adapter : adapters) {
            events += adapter.poll();
        }
        if (signalled && !closed) {
            signalled = false;
            for (Adapter adapter : adapters) {
                events += adapter.takeEvents();
            }
            watcher.arm();
        }
        return events;
    }

    @Override
    public boolean needsSelect() {
        return false;
    }

    @Override
    public boolean arm() {
        for (Adapter adapter : adapters) {
            if (!adapter.arm()) {
                return false;
            }
        }
        return !signalled;
    }

    @Override
    public long nanosUntilDeadline() {
        long nanos = Long.MAX_VALUE;
        for (Adapter adapter : adapters) {
            nanos = Math.min(nanos, adapter.links().nanosUntilDeadline());
        }
        return nanos;
    }

    @Override
    public void close() {
        closed = true;
        // All first, so that no handler is called while one of them waits for its last bytes to leave.
        for (Adapter adapter : adapters) {
            adapter.closeLinks();
        }
        for (Adapter adapter : adapters) {
            adapter.close();
        }
        watcher.close();
    }
}
