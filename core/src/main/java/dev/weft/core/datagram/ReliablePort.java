package dev.weft.core.datagram;

import dev.weft.core.memory.MemoryBudget;
import dev.weft.spi.Address;
import dev.weft.spi.Binding;
import dev.weft.spi.DatagramPort;
import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.LinkHandler;
import dev.weft.spi.ListenRequest;
import dev.weft.spi.PortContext;
import dev.weft.spi.StreamLink;
import dev.weft.spi.StreamPort;
import dev.weft.spi.TransportException;
import java.io.IOException;
import java.net.URI;
import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Future;
import java.util.function.Function;
import java.util.function.LongSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Makes reliable, ordered links out of a plugin's packets. Worker's thread only. */
public final class ReliablePort implements StreamPort {
    private static final Logger LOG = LoggerFactory.getLogger(ReliablePort.class);

    private final DatagramPort port;
    private final Scheduler scheduler;
    private final Multiplexer.Shared shared;
    private final List<Multiplexer> multiplexers = new ArrayList<>();
    private final Map<String, Multiplexer> diallersByDevice = new HashMap<>();
    private boolean isClosed;

    /**
     * Takes over {@code port}, and closes it when it is closed itself.
     *
     * @param recentNanos the worker's last reading of the node's clock
     * @param format the plugin's readable form, for {@link StreamLink#localAddress}
     */
    public ReliablePort(
            DatagramPort port,
            PortContext context,
            LongSupplier recentNanos,
            Function<Address, String> format,
            MemoryBudget memory) {
        this(port, new Scheduler(context, recentNanos), format, memory, new SecureRandom()::nextLong);
    }

    ReliablePort(
            DatagramPort port,
            Scheduler scheduler,
            Function<Address, String> format,
            MemoryBudget memory,
            LongSupplier random) {
        this.port = port;
        this.scheduler = scheduler;
        this.shared = new Multiplexer.Shared(port, scheduler, random, format, memory, multiplexer -> {
            multiplexers.remove(multiplexer);
            diallersByDevice.remove(multiplexer.device(), multiplexer);
        });
    }

    @Override
    public Binding listen(ListenRequest request, Function<StreamLink, LinkHandler> acceptor) throws IOException {
        Optional<URI> uri = request.secondary() ? Optional.empty() : request.uri();
        List<Multiplexer> opened = new ArrayList<>();
        IOException failure = null;
        for (InterfaceDescription local : interfacesOf(request)) {
            try {
                opened.add(open(local, uri));
            } catch (IOException | RuntimeException e) {
                // An interface that nobody asked for by name must not take the others with it.
                if (request.uri().isPresent() || !(e instanceof IOException cause)) {
                    opened.forEach(Multiplexer::retire);
                    throw e;
                }
                LOG.debug("cannot listen on {}", local.device(), cause);
                failure = cause;
            }
        }
        if (opened.isEmpty() && failure != null) {
            throw failure;
        }
        opened.forEach(multiplexer -> multiplexer.startAccepting(acceptor));
        return new Listening(
                opened,
                opened.stream()
                        .map(multiplexer -> multiplexer.endpoint().address())
                        .toList(),
                uri.flatMap(named -> opened.get(0).endpoint().uri()));
    }

    private List<InterfaceDescription> interfacesOf(ListenRequest request) throws IOException {
        if (request.uri().isEmpty()) {
            return request.interfaces();
        }
        URI uri = request.uri().get();
        List<InterfaceDescription> selected = port.select(uri, request.interfaces());
        if (selected.isEmpty()) {
            List<String> usable = request.interfaces().stream()
                    .map(InterfaceDescription::device)
                    .toList();
            throw new TransportException(
                    uri + " names no usable interface",
                    usable.isEmpty()
                            ? "see weft info for why there is none"
                            : "name one of " + String.join(", ", usable));
        }
        return selected;
    }

    private Multiplexer open(InterfaceDescription local, Optional<URI> uri) throws IOException {
        Multiplexer multiplexer = new Multiplexer(shared, local, uri);
        multiplexers.add(multiplexer);
        return multiplexer;
    }

    @Override
    public StreamLink dial(InterfaceDescription local, Address remote, LinkHandler handler) throws IOException {
        Multiplexer multiplexer = diallersByDevice.get(local.device());
        if (multiplexer != null && !multiplexer.suits(local)) {
            diallersByDevice.remove(local.device());
            multiplexer.retire();
            multiplexer = null;
        }
        if (multiplexer == null) {
            multiplexer = open(local, Optional.empty());
            diallersByDevice.put(local.device(), multiplexer);
        }
        return multiplexer.dial(remote, handler);
    }

    @Override
    public int poll() {
        int events = port.poll();
        if (isClosed) {
            return events;
        }
        events += scheduler.run(events > 0);
        // Backwards, because a multiplexer whose flush fails leaves the list.
        for (int i = multiplexers.size() - 1; i >= 0; i--) {
            multiplexers.get(i).flush();
        }
        return events;
    }

    @Override
    public boolean needsSelect() {
        return port.needsSelect();
    }

    @Override
    public boolean arm() {
        boolean isIdle = port.arm() && !scheduler.hasReady();
        for (int i = 0; i < multiplexers.size(); i++) {
            isIdle &= !multiplexers.get(i).hasUnflushed();
        }
        return isIdle;
    }

    @Override
    public void disarm() {
        port.disarm();
    }

    @Override
    public long nanosUntilDeadline() {
        return Math.min(port.nanosUntilDeadline(), scheduler.nanosUntilDeadline());
    }

    @Override
    public void close() {
        if (isClosed) {
            return;
        }
        isClosed = true;
        try {
            List.copyOf(multiplexers).forEach(Multiplexer::abandon);
        } finally {
            port.close();
        }
    }

    private record Listening(List<Multiplexer> multiplexers, List<Address> addresses, Optional<URI> uri)
            implements Binding {
        @Override
        public Future<?> readiness(Address address) {
            return multiplexers.get(addresses.indexOf(address)).endpoint().readiness();
        }

        @Override
        public boolean isUriDialable() {
            return uri.isPresent();
        }

        @Override
        public void close() {
            multiplexers.forEach(Multiplexer::retire);
        }
    }
}
