package dev.weft.examples;

import dev.weft.spi.Address;
import dev.weft.spi.DatagramEndpoint;
import dev.weft.spi.DatagramHandler;
import dev.weft.spi.DatagramLink;
import dev.weft.spi.DatagramPort;
import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.Locality;
import dev.weft.spi.Medium;
import dev.weft.spi.Port;
import dev.weft.spi.PortContext;
import dev.weft.spi.Reachability;
import dev.weft.spi.Transport;
import dev.weft.spi.TransportContext;
import dev.weft.spi.TransportProvider;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.channels.DatagramChannel;
import java.nio.channels.SelectionKey;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** A whole datagram plugin: UDP on loopback. It moves packets, and Weft adds connections and reliability. */
public final class UdpProvider implements TransportProvider {
    private static final byte ADDRESS_VERSION = 1;
    private static final int PACKET_SIZE = 8192;
    private static final int PACKETS_PER_PASS = 64;
    private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();
    private static final InterfaceDescription DEVICE = InterfaceDescription.builder("lo", Medium.LOOPBACK)
            .mtu(PACKET_SIZE)
            .addresses(List.of(addressOf(0)))
            .build();

    @Override
    public String name() {
        return "udp";
    }

    @Override
    public Transport probe(TransportContext context) {
        return new Transport() {
            @Override
            public List<InterfaceDescription> interfaces() {
                return List.of(DEVICE);
            }

            @Override
            public Port open(PortContext worker) {
                return new UdpPort(worker);
            }
        };
    }

    @Override
    public Reachability reach(InterfaceDescription local, Address remote, Locality locality) {
        return locality == Locality.SAME_NAMESPACE
                ? Reachability.plausible("both ends share a loopback device")
                : Reachability.unreachable("other-host", "the peer has another loopback device", "use tcp");
    }

    @Override
    public String format(Address address) {
        return LOOPBACK.getHostAddress() + ":" + portOf(address);
    }

    private static Address addressOf(int port) {
        return new Address(
                "lo",
                ByteBuffer.allocate(3).put(ADDRESS_VERSION).putChar((char) port).array());
    }

    private static int portOf(Address address) {
        ByteBuffer bytes = ByteBuffer.wrap(address.bytes());
        if (bytes.get() != ADDRESS_VERSION) {
            throw new IllegalArgumentException("the address is not of version " + ADDRESS_VERSION);
        }
        return bytes.getChar();
    }

    private static final class UdpPort implements DatagramPort {
        private final PortContext worker;
        private final Set<Endpoint> endpoints = new HashSet<>();
        private final ByteBuffer incoming = ByteBuffer.allocateDirect(PACKET_SIZE);
        private final ByteBuffer outgoing = ByteBuffer.allocateDirect(PACKET_SIZE);

        UdpPort(PortContext worker) {
            this.worker = worker;
        }

        @Override
        public DatagramEndpoint open(InterfaceDescription local, Optional<URI> uri, DatagramHandler handler)
                throws IOException {
            Endpoint endpoint = new Endpoint(DatagramChannel.open());
            endpoints.add(endpoint);
            endpoint.channel.bind(new InetSocketAddress(LOOPBACK, 0)).configureBlocking(false);
            worker.register(endpoint.channel, SelectionKey.OP_READ, key -> endpoint.receive(handler));
            return endpoint;
        }

        @Override
        public void close() {
            List.copyOf(endpoints).forEach(Endpoint::close);
        }

        private final class Endpoint implements DatagramEndpoint {
            private final DatagramChannel channel;

            Endpoint(DatagramChannel channel) {
                this.channel = channel;
            }

            void receive(DatagramHandler handler) {
                try {
                    // The handler may close the endpoint.
                    for (int i = 0;
                            i < PACKETS_PER_PASS && channel.isOpen() && channel.receive(incoming.clear()) != null;
                            i++) {
                        handler.onDatagram(incoming.flip());
                    }
                } catch (IOException e) {
                    handler.onFailed(e);
                }
            }

            @Override
            public Address address() {
                return addressOf(channel.socket().getLocalPort());
            }

            @Override
            public int maxDatagramSize() {
                return PACKET_SIZE;
            }

            @Override
            public DatagramLink linkTo(Address remote) {
                return new Link(channel, new InetSocketAddress(LOOPBACK, portOf(remote)), outgoing);
            }

            @Override
            public void close() {
                endpoints.remove(this);
                channel.socket().close();
            }
        }
    }

    private record Link(DatagramChannel channel, InetSocketAddress target, ByteBuffer packet) implements DatagramLink {
        @Override
        public ByteBuffer claim() {
            return packet.clear();
        }

        /** If the socket has no room, the packet is dropped, and Weft sends it again. */
        @Override
        public void commit(int length) throws IOException {
            channel.send(packet.position(0).limit(length), target);
        }

        @Override
        public String remoteAddress() {
            return LOOPBACK.getHostAddress() + ":" + target.getPort();
        }
    }
}
