package dev.weft.testkit;

import dev.weft.spi.Address;
import dev.weft.spi.DatagramEndpoint;
import dev.weft.spi.DatagramHandler;
import dev.weft.spi.DatagramLink;
import dev.weft.spi.DatagramPort;
import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.PortContext;
import java.io.EOFException;
import java.io.IOException;
import java.net.URI;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One worker's share of a network of datagrams. Like Ethernet, it pads short ones. */
final class MemoryDatagramPort implements DatagramPort {
    private static final int MAX_SIZE = 1500;
    private static final int MIN_SIZE = 46;

    private final PortContext context;
    private final Faults faults;
    private final Directory<Endpoint> directory;
    private final List<Endpoint> endpoints = new ArrayList<>();
    private final ByteBuffer room = ByteBuffer.allocate(MAX_SIZE);

    MemoryDatagramPort(PortContext context, Faults faults, Directory<Endpoint> directory) {
        this.context = context;
        this.faults = faults;
        this.directory = directory;
    }

    @Override
    public List<InterfaceDescription> select(URI uri, List<InterfaceDescription> interfaces) {
        return interfaces;
    }

    @Override
    public DatagramEndpoint open(InterfaceDescription local, Optional<URI> uri, DatagramHandler handler)
            throws IOException {
        Endpoint endpoint = new Endpoint(directory.labelFor(uri), handler);
        directory.bind(endpoint.label, endpoint);
        endpoints.add(endpoint);
        return endpoint;
    }

    @Override
    public void close() {
        List.copyOf(endpoints).forEach(Endpoint::close);
    }

    final class Endpoint implements DatagramEndpoint {
        private final String label;
        private final DatagramHandler handler;
        private final Set<Link> links = new LinkedHashSet<>();
        private boolean isClosed;

        private Endpoint(String label, DatagramHandler handler) {
            this.label = label;
            this.handler = handler;
        }

        private void receive(byte[] packet) {
            context.execute(() -> {
                if (!isClosed) {
                    handler.onDatagram(ByteBuffer.wrap(Arrays.copyOf(packet, Math.max(packet.length, MIN_SIZE))));
                }
            });
        }

        @Override
        public Address address() {
            return MemoryTransport.addressOf(label);
        }

        @Override
        public int maxDatagramSize() {
            return MAX_SIZE;
        }

        @Override
        public Optional<URI> uri() {
            return Optional.of(URI.create(directory.uriOf(label)));
        }

        @Override
        public DatagramLink linkTo(Address remote) {
            Link link = new Link(this, MemoryTransport.labelOf(remote));
            links.add(link);
            synchronized (faults) {
                faults.add(link);
            }
            return link;
        }

        @Override
        public void close() {
            isClosed = true;
            endpoints.remove(this);
            directory.unbind(label, this);
            List.copyOf(links).forEach(Link::close);
        }
    }

    private final class Link implements DatagramLink, Faults.Breakable {
        private final Endpoint source;
        private final String target;
        private volatile Faults.@Nullable Cut cut;
        private byte @Nullable [] heldBack;

        Link(Endpoint source, String target) {
            this.source = source;
            this.target = target;
        }

        @Override
        public ByteBuffer claim() throws IOException {
            if (cut == Faults.Cut.LOUD) {
                throw new IOException("the link was cut");
            }
            if (cut == Faults.Cut.RESET) {
                throw new EOFException("the link was reset");
            }
            return room.clear();
        }

        @Override
        public void commit(int length) {
            synchronized (faults) {
                if (cut != null || faults.isTooLarge(length)) {
                    return;
                }
                byte[] packet = faults.carry(Arrays.copyOf(room.array(), length));
                if (packet.length < length) {
                    faults.cutAsPlanned(this);
                } else if (heldBack == null && faults.nextIsLate()) {
                    heldBack = packet;
                } else {
                    send(packet);
                    if (heldBack != null) {
                        send(heldBack);
                        heldBack = null;
                    }
                }
            }
        }

        private void send(byte[] packet) {
            Endpoint receiver = directory.find(target);
            for (int copies = faults.nextCopies(); copies > 0 && receiver != null; copies--) {
                receiver.receive(packet);
            }
        }

        @Override
        public void cut(Faults.Cut how) {
            cut = how;
        }

        @Override
        public String remoteAddress() {
            return directory.uriOf(target);
        }

        @Override
        public void close() {
            source.links.remove(this);
            synchronized (faults) {
                faults.remove(this);
            }
        }
    }
}
