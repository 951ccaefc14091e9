package dev.weft.testkit;

import dev.weft.spi.Address;
import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.Locality;
import dev.weft.spi.Medium;
import dev.weft.spi.PeerText;
import dev.weft.spi.Port;
import dev.weft.spi.PortContext;
import dev.weft.spi.Reachability;
import dev.weft.spi.Transport;
import dev.weft.spi.TransportContext;
import dev.weft.spi.TransportProvider;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.function.Function;

/**
 * A network inside one JVM, whose {@link #faults} a test controls. Give the same instance to each node's {@link
 * dev.weft.NodeBuilder#provider}, and listen on {@code NAME://any-label}. It is opt-in, so it carries messages only
 * where a URI or the {@code transports} setting names it. Any thread may use it.
 */
public final class MemoryTransport implements TransportProvider {
    static final String DEVICE = "mem0";

    private final String name;
    private final Faults faults = new Faults();
    private final Function<PortContext, Port> ports;
    private volatile Medium medium = Medium.SHARED_MEMORY;

    private MemoryTransport(String name, boolean datagrams) {
        this.name = name;
        if (datagrams) {
            Directory<MemoryDatagramPort.Endpoint> endpoints = new Directory<>(name);
            ports = context -> new MemoryDatagramPort(context, faults, endpoints);
        } else {
            Directory<MemoryStreamPort.Acceptor> acceptors = new Directory<>(name);
            ports = context -> new MemoryStreamPort(context, faults, acceptors);
        }
    }

    /** Returns a new network of reliable links. {@code name} is its URI scheme, in lower-case letters and digits. */
    public static MemoryTransport streams(String name) {
        return new MemoryTransport(name, false);
    }

    /** Returns a new network of datagrams of up to 1,500 bytes, which Weft itself makes reliable. */
    public static MemoryTransport datagrams(String name) {
        return new MemoryTransport(name, true);
    }

    /** Makes it pass for a cable, whose idle links Weft probes, and returns it. Call it before a node opens. */
    public MemoryTransport asCable() {
        medium = Medium.NETWORK;
        return this;
    }

    private InterfaceDescription describe() {
        return InterfaceDescription.builder(DEVICE, medium)
                .cost(1_000, 1_000_000_000)
                .addresses(List.of(addressOf("")))
                .build();
    }

    /** Returns the controls of this network. */
    public Faults faults() {
        return faults;
    }

    @Override
    public String name() {
        return name;
    }

    @Override
    public boolean isOptIn() {
        return true;
    }

    @Override
    public Transport probe(TransportContext context) {
        return new Transport() {
            @Override
            public List<InterfaceDescription> interfaces() {
                return List.of(describe());
            }

            @Override
            public List<Target> resolve(URI uri, List<InterfaceDescription> interfaces) {
                return List.of(new Target(describe(), addressOf(labelOf(uri))));
            }

            @Override
            public Port open(PortContext context) {
                return ports.apply(context);
            }
        };
    }

    @Override
    public Reachability reach(InterfaceDescription local, Address remote, Locality locality) {
        return locality == Locality.SAME_NAMESPACE
                ? Reachability.plausible("the peer may be in this JVM")
                : Reachability.unreachable("other-process", "the peer is not in this JVM", "use another transport");
    }

    @Override
    public String format(Address address) {
        return name + "://" + PeerText.escape(labelOf(address));
    }

    static Address addressOf(String label) {
        return new Address(DEVICE, label.getBytes(StandardCharsets.UTF_8));
    }

    static String labelOf(Address address) {
        return new String(address.bytes(), StandardCharsets.UTF_8);
    }

    static String labelOf(URI uri) {
        if (uri.getAuthority() == null) {
            throw new IllegalArgumentException("a label must follow the scheme, as in " + uri.getScheme() + "://alpha");
        }
        return uri.getAuthority();
    }
}
