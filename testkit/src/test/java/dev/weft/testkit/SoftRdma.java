package dev.weft.testkit;

import dev.weft.spi.Address;
import dev.weft.spi.Binding;
import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.LinkHandler;
import dev.weft.spi.ListenRequest;
import dev.weft.spi.Locality;
import dev.weft.spi.Port;
import dev.weft.spi.PortContext;
import dev.weft.spi.Reachability;
import dev.weft.spi.StreamLink;
import dev.weft.spi.StreamPort;
import dev.weft.spi.Transport;
import dev.weft.spi.TransportContext;
import dev.weft.spi.TransportProvider;
import java.io.IOException;
import java.lang.annotation.Target;
import java.net.URI;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Function;

/** Gives another provider's links remote memory, in software: accesses are packets among the link's bytes. One thread. */
public final class SoftRdma implements TransportProvider {
    /** Says for each exposure, window and access whether to decline it. */
    public BooleanSupplier declines = () -> false;

    /** The bytes that accesses have read or written at their owners. */
    public long moved;

    /** Exposures that have not been revoked, and windows that have not been closed. */
    public int held;

    private final TransportProvider wire;

    public SoftRdma(TransportProvider wire) {
        this.wire = wire;
    }

    @Override
    public String name() {
        return wire.name();
    }

    @Override
    public Reachability reach(InterfaceDescription local, Address remote, Locality locality) {
        return wire.reach(local, remote, locality);
    }

    @Override
    public String format(Address address) {
        return wire.format(address);
    }

    @Override
    public Transport probe(TransportContext context) throws IOException {
        Transport transport = wire.probe(context);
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
            public Port open(PortContext context) throws IOException {
                return wrap((StreamPort) transport.open(context));
            }
        };
    }

    private StreamPort wrap(StreamPort port) {
        return new StreamPort() {
            @Override
            public Binding listen(ListenRequest request, Function<StreamLink, LinkHandler> acceptor)
                    throws IOException {
                return port.listen(request, accepted -> {
                    SoftRdmaLink link = new SoftRdmaLink(SoftRdma.this);
                    link.wire = accepted;
                    link.handler = acceptor.apply(link);
                    return link;
                });
            }

            @Override
            public StreamLink dial(InterfaceDescription local, Address remote, LinkHandler handler) throws IOException {
                SoftRdmaLink link = new SoftRdmaLink(SoftRdma.this);
                link.handler = handler;
                link.wire = port.dial(local, remote, link);
                return link;
            }

            @Override
            public int poll() {
                return port.poll();
            }

            @Override
            public void close() {
                port.close();
            }
        };
    }
}
