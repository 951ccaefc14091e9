package dev.weft.core.host;

import dev.weft.spi.DeviceKind;
import dev.weft.spi.HostIdentity;
import dev.weft.spi.IpPrefix;
import dev.weft.spi.IpRoute;
import dev.weft.spi.NetworkDevice;
import dev.weft.spi.NetworkDevice.LinkType;
import java.io.IOException;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** The host that this process runs on. The JDK gives the addresses, and sys/ adds the rest where it can be trusted. */
final class LiveHost implements SavableHost {
    private static final int ETHERNET_ADDRESS_LENGTH = 6;
    private static final int LOCALLY_ADMINISTERED = 0x02;

    private final Answers answers = new Answers();
    private final Path root;
    private final ProcNet proc;
    private final HostIdentity identity;

    LiveHost(Path root) {
        this.root = root;
        this.proc = new ProcNet(root);
        this.identity = proc.identity(LiveHost::factoryAddresses);
    }

    @Override
    public Path root() {
        return root;
    }

    @Override
    public boolean isSaved() {
        return false;
    }

    @Override
    public HostIdentity identity() {
        return identity;
    }

    @Override
    public List<IpRoute> routes() {
        return proc.routes();
    }

    @Override
    public <T, E extends IOException> T ask(String name, Question<T, E> question, Function<T, String> asText) throws E {
        return answers.ask(name, question, asText);
    }

    @Override
    public Answers answers() {
        Answers all = answers.copy();
        HostFacts.putDevices(all, jdkDevices().values());
        return all;
    }

    @Override
    public List<NetworkDevice> networkDevices() {
        return networkDevices(root, jdkDevices());
    }

    /** Joins what the JDK has said to the files under {@code root}. */
    static List<NetworkDevice> networkDevices(Path root, Map<String, Device> fromJdk) {
        ProcNet proc = new ProcNet(root);
        Set<String> names = new TreeSet<>(proc.deviceNames());
        names.addAll(fromJdk.keySet());
        SysNet sys = new SysNet(root);
        AddressStates states = proc.addressStates();
        // sys/ shows the network namespace that mounted it, which need not be this one.
        if (sys.names().equals(names)) {
            List<NetworkDevice> fromSys = names.stream()
                    .<NetworkDevice>map(name -> states.applyTo(sys.read(
                            name, fromJdk.getOrDefault(name, nameOnly(name)).addresses())))
                    .toList();
            if (fromSys.stream().allMatch(device -> agree(device, fromJdk.get(device.name())))) {
                return fromSys;
            }
        }
        return names.stream()
                .<NetworkDevice>map(name -> states.applyTo(fromJdk.getOrDefault(name, nameOnly(name))))
                .toList();
    }

    private static boolean agree(NetworkDevice fromSys, @Nullable Device fromJdk) {
        return fromJdk == null
                || (fromSys.index() == fromJdk.index()
                        && (fromSys.linkType() != LinkType.ETHERNET
                                || fromJdk.hardwareAddress().isEmpty()
                                || fromSys.hardwareAddress().equals(fromJdk.hardwareAddress())));
    }

    /** Stands for a device that the JDK does not list, which it does only for those with an IP address. */
    private static Device nameOnly(String name) {
        return new Device(
                name,
                0,
                name.equals("lo") ? LinkType.LOOPBACK : LinkType.OTHER,
                DeviceKind.VIRTUAL,
                Optional.of("it has no IP address, and /sys does not show this network namespace"),
                OptionalInt.empty(),
                OptionalInt.empty(),
                "",
                List.of(),
                List.of());
    }

    private static Map<String, Device> jdkDevices() {
        List<NetworkInterface> all;
        try {
            all = NetworkInterface.networkInterfaces().toList();
        } catch (SocketException e) {
            // This is also how the JDK says that no device has an address.
            LoggerFactory.getLogger(LiveHost.class).debug("The JDK lists no network interface: {}", e.toString());
            return Map.of();
        }
        Map<String, Device> devices = new HashMap<>();
        for (NetworkInterface device : all) {
            describe(device).ifPresent(described -> devices.put(described.name(), described));
        }
        return devices;
    }

    private static Optional<Device> describe(NetworkInterface device) {
        try {
            byte[] hardware = Objects.requireNonNullElse(device.getHardwareAddress(), new byte[0]);
            LinkType wired = hardware.length == ETHERNET_ADDRESS_LENGTH ? LinkType.ETHERNET : LinkType.OTHER;
            int mtu = device.getMTU();
            // The JDK lists addresses last to first.
            List<IpPrefix> addresses = new ArrayList<>();
            device.getInterfaceAddresses()
                    .forEach(held -> addresses.add(0, prefix(held.getAddress(), held.getNetworkPrefixLength())));
            return Optional.of(new Device(
                    device.getName(),
                    Math.max(0, device.getIndex()),
                    device.isLoopback() ? LinkType.LOOPBACK : wired,
                    kind(device, hardware),
                    device.isUp() ? Optional.empty() : Optional.of("its link is down"),
                    mtu > 0 ? OptionalInt.of(mtu) : OptionalInt.empty(),
                    OptionalInt.empty(),
                    HexFormat.ofDelimiter(":").formatHex(hardware),
                    List.copyOf(addresses),
                    List.of()));
        } catch (SocketException removedMeanwhile) {
            return Optional.empty();
        }
    }

    /** Without sys/, only its name tells a tap from an Ethernet adapter. */
    private static DeviceKind kind(NetworkInterface device, byte[] hardware) throws SocketException {
        if (device.isLoopback()) {
            return DeviceKind.VIRTUAL;
        }
        boolean isTunnel = hardware.length == 0
                || device.isPointToPoint()
                || device.getName().startsWith("tap");
        return isTunnel ? DeviceKind.TUNNEL : DeviceKind.PHYSICAL;
    }

    private static IpPrefix prefix(InetAddress address, int length) {
        InetAddress plain = ProcNet.address(address.getAddress());
        int bits = plain.getAddress().length * Byte.SIZE;
        return new IpPrefix(plain, length < 0 || length > bits ? bits : length);
    }

    /** Tells machines without a boot id apart, by those hardware addresses that do not change. */
    private static String factoryAddresses() {
        Map<Boolean, List<String>> byPermanence = jdkDevices().values().stream()
                .map(Device::hardwareAddress)
                .filter(address -> !address.isEmpty())
                .sorted()
                .collect(Collectors.partitioningBy(
                        address -> (HexFormat.fromHexDigits(address, 0, 2) & LOCALLY_ADMINISTERED) == 0));
        return String.valueOf(
                byPermanence.get(!Objects.requireNonNull(byPermanence.get(true)).isEmpty()));
    }
}
