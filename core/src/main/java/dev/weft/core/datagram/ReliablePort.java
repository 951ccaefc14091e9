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
    private final Agenda agenda;
    private final Station.Shared shared;
    private final List<Station> stations = new ArrayList<>();
    private final Map<String, Station> diallersByDevice = new HashMap<>();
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
        this(port, new Agenda(context, recentNanos), format, memory, new SecureRandom()::nextLong);
    }

    ReliablePort(
            DatagramPort port,
            Agenda agenda,
            Function<Address, String> format,
            MemoryBudget memory,
            LongSupplier random) {
        this.port = port;
        this.agenda = agenda;
        this.shared = new Station.Shared(port, agenda, random, format, memory, station -> {
            stations.remove(station);
            diallersByDevice.remove(station.device(), station);
        });
    }

    @Override
    public Binding listen(ListenRequest request, Function<StreamLink, LinkHandler> acceptor) throws IOException {
        Optional<URI> uri = request.secondary() ? Optional.empty() : request.uri();
        List<Station> opened = new ArrayList<>();
        IOException failure = null;
        for (InterfaceDescription local : interfacesOf(request)) {
            try {
                opened.add(open(local, uri));
            } catch (IOException | RuntimeException e) {
                // An interface that nobody asked for by name must not take the others with it.
                if (request.uri().isPresent() || !(e instanceof IOException cause)) {
                    opened.forEach(Station::retire);
                    throw e;
                }
                LOG.debug("cannot listen on {}", local.device(), cause);
                failure = cause;
            }
        }
        if (opened.isEmpty() && failure != null) {
            throw failure;
        }
        opened.forEach(station -> station.startAccepting(acceptor));
        return new Listening(
                opened,
                opened.stream().map(station -> station.endpoint().address()).toList(),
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

    private Station open(InterfaceDescription local, Optional<URI> uri) throws IOException {
        Station station = new Station(shared, local, uri);
        stations.add(station);
        return station;
    }

    @Override
    public StreamLink dial(InterfaceDescription local, Address remote, LinkHandler handler) throws IOException {
        Station station = diallersByDevice.get(local.device());
        if (station != null && !station.suits(local)) {
            diallersByDevice.remove(local.device());
            station.retire();
            station = null;
        }
        if (station == null) {
            station = open(local, Optional.empty());
            diallersByDevice.put(local.device(), station);
        }
        return station.dial(remote, handler);
    }

    @Override
    public int poll() {
        int events = port.poll();
        if (isClosed) {
            return events;
        }
        events += agenda.run(events > 0);
        // Backwards, because a station whose flush fails leaves the list.
        for (int i = stations.size() - 1; i >= 0; i--) {
            stations.get(i).flush();
        }
        return events;
    }

    @Override
    public boolean needsSelect() {
        return port.needsSelect();
    }

    @Override
    public boolean arm() {
        boolean isIdle = port.arm() && !agenda.hasReady();
        for (int i = 0; i < stations.size(); i++) {
            isIdle &= !stations.get(i).hasUnflushed();
        }
        return isIdle;
    }

    @Override
    public void disarm() {
        port.disarm();
    }

    @Override
    public long nanosUntilDeadline() {
        return Math.min(port.nanosUntilDeadline(), agenda.nanosUntilDeadline());
    }

    @Override
    public void close() {
        if (isClosed) {
            return;
        }
        isClosed = true;
        try {
            List.copyOf(stations).forEach(Station::abandon);
        } finally {
            port.close();
        }
    }

    private record Listening(List<Station> stations, List<Address> addresses, Optional<URI> uri) implements Binding {
        @Override
        public Future<?> readiness(Address address) {
            return stations.get(addresses.indexOf(address)).endpoint().readiness();
        }

        @Override
        public boolean isUriDialable() {
            return uri.isPresent();
        }

        @Override
        public void close() {
            stations.forEach(Station::retire);
        }
    }
}
