package dev.weft.it.fuzz;

import dev.weft.spi.Address;
import dev.weft.spi.Binding;
import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.LinkHandler;
import dev.weft.spi.ListenRequest;
import dev.weft.spi.Locality;
import dev.weft.spi.Medium;
import dev.weft.spi.Port;
import dev.weft.spi.PortContext;
import dev.weft.spi.Reachability;
import dev.weft.spi.StreamLink;
import dev.weft.spi.StreamPort;
import dev.weft.spi.Transport;
import dev.weft.spi.TransportContext;
import dev.weft.spi.TransportProvider;
import java.net.URI;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;

/** A transport with nobody at the other end: the test decides what arrives, and what is written is dropped. */
final class ScriptedTransport implements TransportProvider, Transport, StreamPort, Binding {
    static final Address ADDRESS = new Address("s0", new byte[1]);
    private static final InterfaceDescription DEVICE =
            InterfaceDescription.builder("s0", Medium.NETWORK).build();

    final List<Link> links = new ArrayList<>();
    private PortContext context;
    private Function<StreamLink, LinkHandler> acceptor;

    void acceptLink() {
        context.execute(() -> {
            Link link = new Link();
            link.handler = acceptor.apply(link);
        });
    }

    /** Runs {@code event} on the newest link that is still open, in the worker's next pass. */
    void onNewestLink(Consumer<LinkHandler> event) {
        context.execute(() -> {
            if (!links.isEmpty()) {
                event.accept(links.get(links.size() - 1).handler);
            }
        });
    }

    @Override
    public String name() {
        return "script";
    }

    @Override
    public Transport probe(TransportContext probed) {
        return this;
    }

    @Override
    public Reachability reach(InterfaceDescription local, Address remote, Locality locality) {
        return Reachability.plausible("it is scripted");
    }

    @Override
    public String format(Address address) {
        return address.toString();
    }

    @Override
    public List<InterfaceDescription> interfaces() {
        return List.of(DEVICE);
    }

    @Override
    public List<Target> resolve(URI uri, List<InterfaceDescription> interfaces) {
        return List.of(new Target(DEVICE, ADDRESS));
    }

    @Override
    public Port open(PortContext opened) {
        context = opened;
        return this;
    }

    @Override
    public Binding listen(ListenRequest request, Function<StreamLink, LinkHandler> handlers) {
        acceptor = handlers;
        return this;
    }

    @Override
    public List<Address> addresses() {
        return List.of(ADDRESS);
    }

    @Override
    public StreamLink dial(InterfaceDescription local, Address remote, LinkHandler handler) {
        Link link = new Link();
        link.handler = handler;
        context.execute(() -> {
            if (links.contains(link)) {
                handler.onConnected();
            }
        });
        return link;
    }

    @Override
    public void close() {}

    final class Link implements StreamLink {
        private LinkHandler handler;

        private Link() {
            links.add(this);
        }

        @Override
        public void write(ByteBuffer bytes) {
            bytes.position(bytes.limit());
        }

        @Override
        public String localDevice() {
            return "s0";
        }

        @Override
        public String localAddress() {
            return "here";
        }

        @Override
        public String remoteAddress() {
            return "there";
        }

        @Override
        public void close() {
            links.remove(this);
        }
    }
}
