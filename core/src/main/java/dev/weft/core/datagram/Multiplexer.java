package dev.weft.core.datagram;

import dev.weft.core.limit.FairPlaces;
import dev.weft.core.memory.MemoryBudget;
import dev.weft.spi.Address;
import dev.weft.spi.DatagramEndpoint;
import dev.weft.spi.DatagramHandler;
import dev.weft.spi.DatagramLink;
import dev.weft.spi.DatagramPort;
import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.LinkHandler;
import dev.weft.spi.StreamLink;
import dev.weft.spi.TransportException;
import java.io.IOException;
import java.net.URI;
import java.nio.ByteBuffer;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One of the plugin's endpoints, with the links that share it. */
final class Multiplexer implements DatagramHandler {
    static final int MAX_HALF_OPEN = 1024;
    private static final long HALF_OPEN_GRACE_NANOS = 1_000_000_000;
    private static final Logger LOG = LoggerFactory.getLogger(Multiplexer.class);

    private final Scheduler scheduler;
    private final LongSupplier random;
    private final Consumer<Multiplexer> onClosed;
    private final InterfaceDescription local;
    private final LinkTable links;
    private final Map<Long, HalfOpen> halfOpenByPeerId = new LinkedHashMap<>();
    private final FairPlaces halfOpenPlaces;
    private final Packet incomingHeader = new Packet();
    private final Packet outgoingHeader = new Packet();
    private final byte[] bitmap = new byte[ReceiveWindow.MAX_SPAN / Byte.SIZE];
    private final DatagramEndpoint endpoint;
    private final int maxSize;
    private final boolean wantsChecksum;
    private final SegmentPool pool;
    private final String readableAddress;
    private @Nullable Function<StreamLink, LinkHandler> acceptor;
    private boolean closesWhenEmpty;
    private boolean needsFlush;
    private boolean isClosed;

    private record HalfOpen(ReliableLink link, FairPlaces.Place place) {}

    /** What the multiplexers of one port have in common. */
    record Shared(
            DatagramPort port,
            Scheduler scheduler,
            LongSupplier random,
            Function<Address, String> format,
            MemoryBudget memory,
            Consumer<Multiplexer> onClosed) {}

    Multiplexer(Shared shared, InterfaceDescription local, Optional<URI> uri) throws IOException {
        scheduler = shared.scheduler();
        random = shared.random();
        onClosed = shared.onClosed();
        this.local = local;
        links = new LinkTable(random);
        halfOpenPlaces = new FairPlaces(MAX_HALF_OPEN, HALF_OPEN_GRACE_NANOS, scheduler::now);
        endpoint = shared.port().open(local, uri, this);
        maxSize = Math.min(endpoint.maxDatagramSize(), Packet.MAX_SIZE);
        wantsChecksum = !endpoint.isChecksummed();
        pool = new SegmentPool(maxSize - Packet.HEADER_SIZE, shared.memory());
        readableAddress = shared.format().apply(endpoint.address());
        int needed = Math.max(Packet.MIN_SIZE, Packet.HEADER_SIZE + parameters(0).length + Packet.CHECKSUM_SIZE);
        if (maxSize < needed) {
            endpoint.close();
            throw new TransportException(
                    "packets on " + device() + " carry only " + maxSize + " bytes, and " + needed + " are needed",
                    "raise the MTU of " + device());
        }
    }

    /** Returns whether the interface still has the MTU and the addresses with which the endpoint was opened. */
    boolean suits(InterfaceDescription current) {
        return current.mtu() == local.mtu() && current.addresses().equals(local.addresses());
    }

    void startAccepting(Function<StreamLink, LinkHandler> acceptor) {
        this.acceptor = acceptor;
    }

    /** Stops accepting, and closes the endpoint once its last link has ended. */
    void retire() {
        acceptor = null;
        List.copyOf(halfOpenByPeerId.values())
                .forEach(halfOpen -> halfOpen.link().abandon());
        closesWhenEmpty = true;
        if (links.isEmpty()) {
            close();
        }
    }

    StreamLink dial(Address remote, LinkHandler handler) throws IOException {
        ReliableLink link = newLink(remote);
        link.dial(handler);
        return link;
    }

    private ReliableLink newLink(Address remote) throws IOException {
        DatagramLink wire = endpoint.linkTo(remote);
        try {
            ReliableLink link = new ReliableLink(this, wire, links.reserve(), (int) random.getAsLong());
            links.put(link);
            return link;
        } catch (IOException e) {
            wire.close();
            throw e;
        }
    }

    @Override
    public void onDatagram(ByteBuffer packet) {
        if (!incomingHeader.read(packet, wantsChecksum)) {
            return;
        }
        if (incomingHeader.kind == Packet.OPEN) {
            onOpening(packet);
            return;
        }
        ReliableLink link = links.find(incomingHeader.connection);
        if (link != null) {
            link.onPacket(incomingHeader, packet);
        } else if (incomingHeader.kind == Packet.QUERY) {
            onQueryOfUnknownLink(packet);
        }
    }

    /** The answer is smaller than the query, and counts only with both ids, which a stranger would have to guess. */
    private void onQueryOfUnknownLink(ByteBuffer payload) {
        LinkParameters sender = LinkParameters.decode(payload);
        if (sender == null || isClosed) {
            return;
        }
        try {
            newLink(sender.address()).disown(incomingHeader, sender);
        } catch (IOException | RuntimeException e) {
            LOG.debug("{} cannot answer a query from {}", readableAddress, sender.address(), e);
        }
    }

    private void onOpening(ByteBuffer payload) {
        LinkParameters parameters = LinkParameters.decode(payload);
        if (parameters == null || isClosed) {
            return;
        }
        HalfOpen known = halfOpenByPeerId.get(parameters.connection());
        ReliableLink link = known == null ? null : known.link();
        if (link == null) {
            try {
                link = newLink(parameters.address());
            } catch (IOException | RuntimeException e) {
                LOG.debug("{} cannot answer an opening packet from {}", readableAddress, parameters.address(), e);
                return;
            }
            Optional<FairPlaces.Place> place = halfOpenPlaces.admit(link.remoteHost());
            if (place.isEmpty()) {
                // The dialler repeats its packet, so a burst of honest ones only has to wait.
                link.end();
                return;
            }
            place.get().whenDisplaced(link::end);
            halfOpenByPeerId.put(parameters.connection(), new HalfOpen(link, place.get()));
        }
        link.answer(incomingHeader, parameters);
        if (acceptor == null) {
            link.abandon();
        }
    }

    private void releaseHalfOpen(ReliableLink link) {
        HalfOpen known = halfOpenByPeerId.get(link.peerId());
        if (known != null && known.link().equals(link)) {
            halfOpenByPeerId.remove(link.peerId());
            known.place().release();
        }
    }

    /** Hands over a link whose dialler has proved that it receives at its address. */
    LinkHandler accept(ReliableLink link) {
        releaseHalfOpen(link);
        return Objects.requireNonNull(acceptor).apply(link);
    }

    void forget(ReliableLink link, DatagramLink wire) {
        links.remove(link);
        releaseHalfOpen(link);
        flush();
        if (!isClosed) {
            wire.close();
        }
        if (closesWhenEmpty && links.isEmpty()) {
            close();
        }
    }

    void needsFlush() {
        needsFlush = true;
    }

    boolean hasUnflushed() {
        return needsFlush;
    }

    void flush() {
        if (needsFlush && !isClosed) {
            needsFlush = false;
            try {
                endpoint.flush();
            } catch (IOException e) {
                onFailed(e);
            }
        }
    }

    @Override
    public void onFailed(IOException cause) {
        if (acceptor != null && !isClosed) {
            LOG.warn("{} no longer accepts links: {}", readableAddress, cause.getMessage());
        }
        close();
        links.all().forEach(link -> link.fail(cause));
    }

    /** Ends every link, telling the peers but not the handlers. */
    void abandon() {
        links.all().forEach(ReliableLink::abandon);
        close();
    }

    private void close() {
        if (!isClosed) {
            isClosed = true;
            pool.close();
            onClosed.accept(this);
            endpoint.close();
        }
    }

    byte[] parameters(long id) {
        return new LinkParameters(id, maxSize, wantsChecksum, endpoint.address()).encode();
    }

    DatagramEndpoint endpoint() {
        return endpoint;
    }

    Scheduler scheduler() {
        return scheduler;
    }

    SegmentPool pool() {
        return pool;
    }

    Packet outgoingHeader() {
        return outgoingHeader;
    }

    byte[] bitmap() {
        return bitmap;
    }

    int maxSize() {
        return maxSize;
    }

    boolean wantsChecksum() {
        return wantsChecksum;
    }

    String device() {
        return local.device();
    }

    String readableAddress() {
        return readableAddress;
    }
}
