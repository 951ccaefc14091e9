package dev.weft.tcp;

import dev.weft.spi.Address;
import dev.weft.spi.Host;
import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.Medium;
import dev.weft.spi.NetworkDevice;
import dev.weft.spi.PeerText;
import dev.weft.spi.Port;
import dev.weft.spi.PortContext;
import dev.weft.spi.Transport;
import dev.weft.spi.TransportException;
import java.io.IOException;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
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
        return Topology.attach(Descriptions.of(host, devices, speeds), !host.isSaved());
    }

    @Override
    public List<Target> resolve(URI uri, List<InterfaceDescription> interfaces) throws IOException {
        TcpUri parts = TcpUri.parse(uri);
        if (parts.port() == 0) {
            throw new IllegalArgumentException("port 0 cannot be dialled: give the port that the listener shows");
        }
        TcpPathFinder finder = Topology.of(interfaces).finder(interfaces);
        List<Target> likely = new ArrayList<>();
        List<Target> doubtful = new ArrayList<>();
        for (InetAddress named : parts.lookUp()) {
            InetAddress ip = named.isAnyLocalAddress()
                    ? Addresses.parseLiteral(named instanceof Inet6Address ? "::1" : "127.0.0.1")
                    : named;
            Address remote = Addresses.encode("", ip, parts.port());
            Reach reach = Reach.named(finder, new InetSocketAddress(ip, parts.port()));
            List<Target> plausible = reach.ways().stream()
                    .filter(way -> parts.admits(way.local()))
                    .map(way -> new Target(way.local(), remote))
                    .toList();
            likely.addAll(plausible);
            if (plausible.isEmpty()) {
                guesses(finder.usable().stream().filter(parts::admits), reach, ip)
                        .forEach(local -> doubtful.add(new Target(local, remote)));
            }
        }
        likely.addAll(doubtful);
        if (likely.isEmpty()) {
            throw noInterface(parts, interfaces);
        }
        return likely;
    }

    /** A URI is dialled whatever the verdict: the description may be out of date, and the attempt gives the error. */
    private static Stream<InterfaceDescription> guesses(
            Stream<InterfaceDescription> usable, Reach reach, InetAddress ip) {
        return usable.filter(local -> (local.medium() == Medium.LOOPBACK) == ip.isLoopbackAddress())
                .limit(Reach.FEW)
                .sorted(Comparator.comparing(local -> reach.from(local).code().equals("address-family")))
                .limit(Addresses.needsZone(ip) ? Reach.FEW : 1);
    }

    private static TransportException noInterface(TcpUri parts, List<InterfaceDescription> interfaces) {
        String states = interfaces.stream()
                .filter(local -> !local.isUsable() && parts.admits(local))
                .limit(Reach.FEW)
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
