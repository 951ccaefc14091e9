package dev.weft.tcp;

import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.when;

import dev.weft.spi.DeviceKind;
import dev.weft.spi.Host;
import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.IpPrefix;
import dev.weft.spi.IpRoute;
import dev.weft.spi.NetworkDevice;
import dev.weft.spi.NetworkDevice.LinkType;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.Stream;

/** Builds the inventory of a host that does not exist. */
final class FakeHost {
    private final List<NetworkDevice> devices = new ArrayList<>();
    private final List<IpRoute> routes = new ArrayList<>();
    private List<String> speeds = List.of();

    private record Device(
            @Override String name,
            @Override int index,
            @Override LinkType linkType,
            @Override DeviceKind kind,
            @Override Optional<String> whyUnusable,
            @Override int mtu,
            @Override OptionalInt speedMbps,
            @Override String hardwareAddress,
            @Override List<IpPrefix> addresses)
            implements NetworkDevice {}

    FakeHost device(String name, LinkType type, int mtu, OptionalInt speed, String... addresses) {
        List<IpPrefix> held = Stream.of(addresses).map(Addresses::parsePrefix).toList();
        devices.add(new Device(name, devices.size() + 1, type, kind(name), Optional.empty(), mtu, speed, "", held));
        return this;
    }

    FakeHost device(String name, String... addresses) {
        return device(
                name, name.equals("lo") ? LinkType.LOOPBACK : LinkType.ETHERNET, 1500, OptionalInt.empty(), addresses);
    }

    private static DeviceKind kind(String name) {
        if (name.startsWith("wg")) {
            return DeviceKind.TUNNEL;
        }
        return name.matches("lo|veth.*|docker.*") ? DeviceKind.VIRTUAL : DeviceKind.PHYSICAL;
    }

    FakeHost route(String device, String destination, boolean viaGateway, long metric) {
        routes.add(new IpRoute(device, Addresses.parsePrefix(destination), viaGateway, metric));
        return this;
    }

    FakeHost speeds(String... entries) {
        speeds = List.of(entries);
        return this;
    }

    /** Its made-up addresses must not be put to this machine's kernel, so it counts as saved. */
    TcpTransport transport() {
        return transport(true);
    }

    TcpTransport transport(boolean isSaved) {
        Host host = mock(Host.class);
        when(host.networkDevices()).thenReturn(devices);
        when(host.root()).thenReturn(Path.of("no-files"));
        when(host.isSaved()).thenReturn(isSaved);
        when(host.routes()).thenReturn(routes);
        return new TcpTransport(host, Speeds.parse(speeds));
    }

    InterfaceDescription describe(String device) throws IOException {
        return transport().interfaces().stream()
                .filter(local -> local.device().equals(device))
                .findFirst()
                .orElseThrow();
    }
}
