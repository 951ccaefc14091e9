package dev.weft.tcp;

import dev.weft.spi.Address;
import dev.weft.spi.Host;
import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.InterfaceDescription.SpeedSource;
import dev.weft.spi.IpPrefix;
import dev.weft.spi.IpRoute;
import dev.weft.spi.Medium;
import dev.weft.spi.NetworkDevice;
import dev.weft.spi.NetworkDevice.LinkType;
import dev.weft.spi.PeerText;
import dev.weft.spi.Port;
import dev.weft.spi.PortContext;
import dev.weft.spi.Transport;
import dev.weft.spi.TransportException;
import java.io.IOException;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.URI;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Describes the host's IP interfaces, and finds the ways to a URI. */
final class TcpTransport implements Transport {
    private final Host host;
    private final Speeds speeds;

    TcpTransport(Host host, Speeds speeds) {
        this.host = host;
        this.speeds = speeds;
    }

    @Override
    public List<InterfaceDescription> interfaces() throws TransportException {
        List<NetworkDevice> devices = host.networkDevices();
        if (devices.isEmpty()) {
            throw new TransportException(
                    "the host shows no network device",
                    host.isSaved()
                            ? "save sys/class/net and proc/net under host.root"
                            : "check that the process is not out of file descriptors (ulimit -n)");
        }
        Topology topology = Topology.of(devices, host.routes());
        Map<String, String> properties = topology.properties();
        Set<String> withDefaultRoute = topology.routes().stream()
                .filter(route -> route.destination().length() == 0)
                .map(IpRoute::device)
                .collect(Collectors.toSet());
        List<InterfaceDescription> interfaces = new ArrayList<>();
        for (NetworkDevice device : devices) {
            InterfaceDescription.Builder description =
                    describe(device).defaultRoute(withDefaultRoute.contains(device.name()));
            if (device.whyUnusable().isEmpty() && !device.addresses().isEmpty()) {
                properties.forEach(description::property);
            }
            interfaces.add(description.build());
        }
        return interfaces;
    }

    private InterfaceDescription.Builder describe(NetworkDevice device) {
        Optional<Integer> configured = speeds.of(device.name());
        int speed = configured.orElse(device.speedMbps().orElse(CostModel.ASSUMED_SPEED_MBPS));
        SpeedSource unconfigured = device.speedMbps().isPresent() ? SpeedSource.REPORTED : SpeedSource.ASSUMED;
        InterfaceDescription.Builder description = InterfaceDescription.builder(
                        device.name(), device.linkType() == LinkType.LOOPBACK ? Medium.LOOPBACK : Medium.NETWORK)
                .tunnel(device.isTunnel())
                .mtu(device.mtu())
                .speed(speed, configured.isPresent() ? SpeedSource.CONFIGURED : unconfigured)
                .cost(CostModel.latencyNanos(speed), CostModel.bytesPerSecond(speed, device.mtu(), device.linkType()))
                .addresses(offeredAddresses(device))
                .property("linkType", device.linkType().name().toLowerCase(Locale.ROOT));
        Topology.putIndex(description, device.index());
        if (device.addresses().isEmpty()) {
            description.unusable("it has no IP address");
        }
        device.whyUnusable().ifPresent(description::unusable);
        return description;
    }

    /** A peer cannot tell which of its links a link-local IPv6 address is on, so that is offered as a last resort. */
    private static List<Address> offeredAddresses(NetworkDevice device) {
        List<InetAddress> all =
                device.addresses().stream().map(IpPrefix::address).toList();
        boolean hasNoOther = all.stream().allMatch(Addresses::needsZone);
        return all.stream()
                .filter(ip -> hasNoOther || !Addresses.needsZone(ip))
                .map(ip -> Addresses.encode(device.name(), ip, 0))
                .toList();
    }

    @Override
    public List<Target> resolve(URI uri, List<InterfaceDescription> interfaces) throws IOException {
        TcpUri parts = TcpUri.parse(uri);
        if (parts.port() == 0) {
            throw new IllegalArgumentException("port 0 cannot be dialled: give the port that the listener shows");
        }
        List<InterfaceDescription> usable = interfaces.stream()
                .filter(local -> local.isUsable() && parts.admits(local))
                .toList();
        List<Target> likely = new ArrayList<>();
        List<Target> doubtful = new ArrayList<>();
        for (InetAddress named : parts.lookUp()) {
            InetAddress ip = named.isAnyLocalAddress()
                    ? Addresses.parseLiteral(named instanceof Inet6Address ? "::1" : "127.0.0.1")
                    : named;
            Address remote = Addresses.encode("", ip, parts.port());
            List<Target> plausible = usable.stream()
                    .filter(local -> Reach.judgeNamed(local, ip).isPlausible())
                    .map(local -> new Target(local, remote))
                    .toList();
            likely.addAll(plausible);
            if (plausible.isEmpty()) {
                guesses(usable, ip).forEach(local -> doubtful.add(new Target(local, remote)));
            }
        }
        likely.addAll(doubtful);
        if (likely.isEmpty()) {
            throw noInterface(parts, interfaces);
        }
        return likely;
    }

    /** NAT rules and policy routing can lead where the routes that the host shows do not, so the kernel decides. */
    private static Stream<InterfaceDescription> guesses(List<InterfaceDescription> usable, InetAddress ip) {
        Stream<InterfaceDescription> ofItsKind = usable.stream()
                .filter(local -> (local.medium() == Medium.LOOPBACK) == ip.isLoopbackAddress())
                .sorted(Comparator.comparing((InterfaceDescription local) ->
                                Reach.judgeNamed(local, ip).code().equals("address-family"))
                        .thenComparing(local -> !local.hasDefaultRoute()));
        return Addresses.needsZone(ip) ? ofItsKind : ofItsKind.limit(1);
    }

    private static TransportException noInterface(TcpUri parts, List<InterfaceDescription> interfaces) {
        String states = interfaces.stream()
                .filter(local -> !local.isUsable() && parts.admits(local))
                .map(local -> "; " + local.device() + ": " + local.reason())
                .collect(Collectors.joining());
        String which = parts.zone().isEmpty() ? "" : " named " + parts.zone();
        return new TransportException(
                PeerText.escape("no usable interface" + which + " leads to " + parts.host() + states),
                "bring up an interface with an address on the peer's network");
    }

    @Override
    public Port open(PortContext context) throws TransportException {
        if (host.isSaved()) {
            throw new TransportException("the interfaces of a saved host cannot be opened", "remove host.root");
        }
        try {
            return new TcpPort(context);
        } catch (OutOfMemoryError e) {
            throw new TransportException(
                    "there is no direct memory left for tcp's buffers", "raise -XX:MaxDirectMemorySize", e);
        }
    }
}
