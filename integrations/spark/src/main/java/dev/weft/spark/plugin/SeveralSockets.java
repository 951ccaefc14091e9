package dev.weft.spark.plugin;

import dev.weft.Setting;
import dev.weft.spi.Address;
import dev.weft.spi.Binding;
import dev.weft.spi.HandOverPort;
import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.LinkHandler;
import dev.weft.spi.ListenRequest;
import dev.weft.spi.Locality;
import dev.weft.spi.PathFinder;
import dev.weft.spi.Port;
import dev.weft.spi.PortContext;
import dev.weft.spi.Reachability;
import dev.weft.spi.StreamLink;
import dev.weft.spi.Transport;
import dev.weft.spi.TransportContext;
import dev.weft.spi.TransportProvider;
import java.io.Closeable;
import java.io.IOException;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** The TCP transport, whose listener binds further addresses beside its URI. By itself it has one address or the wildcard. */
final class SeveralSockets implements TransportProvider {
    private final TransportProvider tcp;
    private volatile List<URI> further = List.of();

    SeveralSockets(TransportProvider tcp) {
        this.tcp = tcp;
    }

    /** Sets what the next listener binds as well. It fails unless it gets them all. */
    void alsoBind(List<URI> uris) {
        further = uris;
    }

    @Override
    public String name() {
        return tcp.name();
    }

    @Override
    public boolean listensOnlyWhenNamed() {
        return tcp.listensOnlyWhenNamed();
    }

    @Override
    public List<Setting<?>> settings() {
        return tcp.settings();
    }

    @Override
    public Reachability reach(InterfaceDescription local, Address remote, Locality locality) {
        return tcp.reach(local, remote, locality);
    }

    @Override
    public PathFinder pathFinder(List<InterfaceDescription> interfaces) {
        return tcp.pathFinder(interfaces);
    }

    @Override
    public String format(Address address) {
        return tcp.format(address);
    }

    @Override
    public Transport probe(TransportContext context) throws IOException {
        Transport transport = tcp.probe(context);
        return new Transport() {
            @Override
            public List<InterfaceDescription> interfaces() throws IOException {
                return transport.interfaces();
            }

            @Override
            public List<Target> resolve(URI uri, List<InterfaceDescription> interfaces) throws IOException {
                return transport.resolve(uri, interfaces);
            }

            @Override
            public Port open(PortContext worker) throws IOException {
                return new WiderPort((HandOverPort) transport.open(worker));
            }

            @Override
            public void close() {
                transport.close();
            }
        };
    }

    private final class WiderPort implements HandOverPort {
        private final HandOverPort port;

        WiderPort(HandOverPort port) {
            this.port = port;
        }

        @Override
        public Binding listen(ListenRequest request, Function<StreamLink, LinkHandler> acceptor) throws IOException {
            Bindings all = new Bindings(new ArrayList<>(List.of(port.listen(request, acceptor))));
            try {
                for (URI uri : further) {
                    all.parts()
                            .add(port.listen(
                                    new ListenRequest(Optional.of(uri), request.secondary(), request.interfaces()),
                                    acceptor));
                }
            } catch (IOException | RuntimeException e) {
                all.close();
                throw e;
            }
            return all;
        }

        @Override
        public StreamLink dial(InterfaceDescription local, Address remote, LinkHandler handler) throws IOException {
            return port.dial(local, remote, handler);
        }

        @Override
        public boolean connectsInKernel() {
            return port.connectsInKernel();
        }

        @Override
        public Closeable release(StreamLink link) throws IOException {
            return port.release(link);
        }

        @Override
        public StreamLink adopt(Closeable released, LinkHandler handler) throws IOException {
            return port.adopt(released, handler);
        }

        @Override
        public int poll() {
            return port.poll();
        }

        @Override
        public boolean needsSelect() {
            return port.needsSelect();
        }

        @Override
        public boolean arm() {
            return port.arm();
        }

        @Override
        public void disarm() {
            port.disarm();
        }

        @Override
        public long nanosUntilDeadline() {
            return port.nanosUntilDeadline();
        }

        @Override
        public void close() {
            port.close();
        }
    }

    /** The first part is that of the listener's URI. */
    private record Bindings(List<Binding> parts) implements Binding {
        @Override
        public List<Address> addresses() {
            return parts.stream().flatMap(part -> part.addresses().stream()).toList();
        }

        @Override
        public Optional<URI> uri() {
            return parts.get(0).uri();
        }

        @Override
        public boolean isUriDialable() {
            return parts.get(0).isUriDialable();
        }

        @Override
        public boolean update(List<InterfaceDescription> interfaces) throws IOException {
            boolean follows = true;
            for (Binding part : parts) {
                follows &= part.update(interfaces);
            }
            return follows;
        }

        @Override
        public void close() {
            parts.forEach(Binding::close);
        }
    }
}
