package dev.weft.usnic.transport;

import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.Locality;
import dev.weft.spi.Port;
import dev.weft.spi.PortContext;
import dev.weft.spi.Reachability;
import dev.weft.spi.Transport;
import dev.weft.spi.TransportContext;
import dev.weft.spi.TransportException;
import dev.weft.usnic.fabric.Libfabric;
import dev.weft.usnic.fabric.Offer;
import java.io.IOException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.URI;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The transport of one node. It has no library if the host is a saved one. */
final class UsnicTransport implements Transport {
    static final String SET_UP = "on a Cisco VIC, enable usNIC on a vNIC and load the usnic_verbs module";

    private final TransportContext context;
    private final String provider;
    private final @Nullable Libfabric library;

    UsnicTransport(TransportContext context, String provider, @Nullable Libfabric library) {
        this.context = context;
        this.provider = provider;
        this.library = library;
    }

    @Override
    public List<InterfaceDescription> interfaces() throws IOException {
        Inventory inventory = new Inventory(context.host(), provider);
        List<InterfaceDescription> found = offers().map(inventory::offered).orElseGet(inventory::fromFiles);
        if (!found.isEmpty()) {
            return found;
        }
        if (provider.equals(Libfabric.USNIC)) {
            throw new TransportException("the usnic provider finds no device", SET_UP);
        }
        throw new TransportException(
                "the " + provider + " provider offers no datagram endpoint with an IPv4 address",
                "list what it offers with fi_info -p " + provider + " -t FI_EP_DGRAM");
    }

    /** Returns nothing for a saved host whose provider was not asked. */
    private Optional<List<Offer>> offers() throws IOException {
        String question = "usnic.offers." + provider;
        Libfabric live = library;
        if (live != null) {
            return Optional.of(context.host().ask(question, () -> live.offers(provider), SavedOffers::write));
        }
        Optional<String> saved = context.host().savedAnswer(question);
        return saved.isPresent() ? Optional.of(SavedOffers.read(saved.get())) : Optional.empty();
    }

    @Override
    public List<Target> resolve(URI uri, List<InterfaceDescription> interfaces) throws IOException {
        UsnicUri parts = UsnicUri.parse(uri);
        if (parts.port() == 0 || uri.getHost() == null) {
            throw new IllegalArgumentException("expected the peer's address and port, as in usnic://10.0.0.1:7000");
        }
        InetAddress ip = Arrays.stream(InetAddress.getAllByName(parts.host()))
                .filter(Inet4Address.class::isInstance)
                .findFirst()
                .orElseThrow(() -> new IOException(parts.host() + " has no IPv4 address"));
        if (ip.isAnyLocalAddress() || ip.isMulticastAddress()) {
            throw new IllegalArgumentException(ip.getHostAddress() + " is not the address of one peer");
        }
        UsnicAddress remote = new UsnicAddress(ip, parts.port(), 0);
        List<Target> targets = new ArrayList<>();
        List<String> refusals = new ArrayList<>();
        for (InterfaceDescription local : interfaces) {
            // A URI does not say where the peer is, so one of this host's addresses means this host.
            Reachability verdict = Routes.judge(local, remote, Locality.SAME_NAMESPACE);
            if (verdict.isPlausible()) {
                // The bytes that the peer advertises, so that the two count as one path.
                int protocol = UsnicAddress.of(local).protocol();
                targets.add(new Target(local, new UsnicAddress(ip, parts.port(), protocol).on("")));
            } else {
                refusals.add(verdict.reason());
            }
        }
        if (targets.isEmpty()) {
            throw new TransportException(
                    "no interface reaches " + remote + " " + refusals,
                    "put both devices in one subnet, or add a route");
        }
        targets.sort(Comparator.comparing(target ->
                Routes.judge(target.local(), remote, Locality.SAME_NAMESPACE).evidence()));
        return targets;
    }

    @Override
    public Port open(PortContext worker) throws IOException {
        if (library == null) {
            throw new TransportException("the devices of a saved host cannot be opened", "leave host.root unset");
        }
        return new UsnicPort(library, provider, context.settings(), worker);
    }
}
