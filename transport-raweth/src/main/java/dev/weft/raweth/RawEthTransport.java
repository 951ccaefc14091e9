package dev.weft.raweth;

import dev.weft.Settings;
import dev.weft.raweth.flow.Field;
import dev.weft.raweth.flow.FlowRule;
import dev.weft.raweth.frame.Ethernet;
import dev.weft.raweth.io.Backend;
import dev.weft.raweth.io.FrameSocket;
import dev.weft.raweth.io.SocketRequest;
import dev.weft.spi.Host;
import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.InterfaceDescription.SpeedSource;
import dev.weft.spi.Medium;
import dev.weft.spi.NetworkDevice;
import dev.weft.spi.Port;
import dev.weft.spi.PortContext;
import dev.weft.spi.Transport;
import dev.weft.spi.TransportException;
import java.io.IOException;
import java.net.URI;
import java.security.SecureRandom;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;

/** Describes the host's devices, and gives each endpoint its address and its socket. */
final class RawEthTransport implements Transport {
    private static final int LEAST_MTU = 256 + RawEndpoint.ID_LENGTH;
    private static final int ASSUMED_MBPS = 100;

    /** The preamble, the header, the frame check sequence and the gap between frames. */
    private static final int WIRE_OVERHEAD = 38;

    /** Rough costs of the software at the two ends, for ranking only. */
    private static final int PACKET_LATENCY_NANOS = 4000;

    private static final int VERBS_LATENCY_NANOS = 1500;
    private static final long LOCAL_UNICAST = 0x02L << 40;

    private final Settings settings;
    private final Host host;
    private final Backend backend;
    private final SecureRandom random = new SecureRandom();
    private final Map<String, NetworkDevice> lastSeen = new ConcurrentHashMap<>();
    private volatile List<InterfaceDescription> lastDescribed = List.of();

    RawEthTransport(Settings settings, Host host, Backend backend) {
        this.settings = settings;
        this.host = host;
        this.backend = backend;
    }

    @Override
    public List<InterfaceDescription> interfaces() {
        List<NetworkDevice> devices = host.networkDevices();
        devices.forEach(device -> lastSeen.put(device.name(), device));
        lastSeen.keySet().retainAll(devices.stream().map(NetworkDevice::name).collect(Collectors.toSet()));
        List<InterfaceDescription> described =
                devices.stream().map(this::describe).toList();
        lastDescribed = described;
        return described;
    }

    Optional<String> lastRefusalOf(String device) {
        return lastDescribed.stream()
                .filter(local -> local.device().equals(device) && !local.isUsable())
                .map(InterfaceDescription::reason)
                .findFirst();
    }

    private InterfaceDescription describe(NetworkDevice device) {
        Optional<Integer> configured = settings.find(RawEthSettings.SPEED);
        long mbps = configured.orElse(device.speedMbps().orElse(ASSUMED_MBPS));
        SpeedSource source = configured.isPresent()
                ? SpeedSource.CONFIGURED
                : device.speedMbps().isPresent() ? SpeedSource.REPORTED : SpeedSource.ASSUMED;
        String backendName = settings.get(RawEthSettings.BACKEND);
        long smallestFrameNanos = (Ethernet.MIN_FRAME_LENGTH + 12) * 8_000L / mbps;
        double payloadShare = (device.mtu() - RawEndpoint.ID_LENGTH) / ((double) device.mtu() + WIRE_OVERHEAD);
        InterfaceDescription.Builder description = InterfaceDescription.builder(device.name(), Medium.NETWORK)
                .kind(device.kind())
                .mtu(device.mtu())
                .mtuAssumed(device.isMtuAssumed())
                .speed(mbps, source)
                .cost(
                        smallestFrameNanos + (backendName.equals("verbs") ? VERBS_LATENCY_NANOS : PACKET_LATENCY_NANOS),
                        Math.max(1, (long) (mbps * 125_000 * payloadShare)))
                .property("backend", backendName);
        Optional<String> problem = Backend.whyUnusable(device).or(() -> whyRefused(device));
        if (problem.isPresent()) {
            return description.unusable(problem.get()).build();
        }
        RawAddress address = address(Ethernet.parseMac(device.hardwareAddress()), 0);
        return description.addresses(List.of(address.on(device.name()))).build();
    }

    private Optional<String> whyRefused(NetworkDevice device) {
        if (device.mtu() < LEAST_MTU) {
            return Optional.of("its MTU is below " + LEAST_MTU);
        }
        try {
            backend.check(device);
            return Optional.empty();
        } catch (TransportException e) {
            return Optional.of(e.reason() + "; " + e.remedy());
        }
    }

    @Override
    public List<Target> resolve(URI uri, List<InterfaceDescription> interfaces) {
        throw new IllegalArgumentException("a raweth URI names a local device to listen on; dial the node address that"
                + " the listener gives, as 'weft serve' prints it");
    }

    @Override
    public Port open(PortContext context) {
        return new RawEthPort(context, this);
    }

    /** Returns the device as it was last described, without reading the host on a worker. */
    NetworkDevice device(InterfaceDescription local) throws IOException {
        if (host.isSaved()) {
            throw new TransportException("the devices of a saved host cannot be opened", "leave host.root unset");
        }
        NetworkDevice device = lastSeen.get(local.device());
        if (device == null) {
            throw new IOException("the device " + local.device() + " has been removed");
        }
        return device;
    }

    RawAddress newAddress(NetworkDevice device) {
        int endpoint = random.nextInt(1, Integer.MAX_VALUE);
        // An adapter steers by headers alone, so there each endpoint needs a MAC address of its own.
        return address(
                backend.matchesPayload()
                        ? Ethernet.parseMac(device.hardwareAddress())
                        : LOCAL_UNICAST | random.nextLong(1L << 40),
                endpoint);
    }

    private RawAddress address(long mac, int endpoint) {
        return new RawAddress(
                mac, settings.get(RawEthSettings.ETHER_TYPE), settings.get(RawEthSettings.VLAN), endpoint);
    }

    int vlanPriority() {
        return settings.get(RawEthSettings.VLAN_PRIORITY);
    }

    /** Opens a socket that receives only the frames for {@code address}. It blocks. */
    FrameSocket openSocket(NetworkDevice device, RawAddress address) throws IOException {
        FlowRule rule =
                FlowRule.ANY.with(Field.DESTINATION_MAC, address.mac()).with(Field.ETHER_TYPE, address.etherType());
        if (address.vlan() != 0) {
            rule = rule.with(Field.VLAN_ID, address.vlan());
        }
        if (backend.matchesPayload()) {
            rule = rule.with(Field.FIRST_WORD, address.endpoint());
        }
        FrameSocket socket = backend.open(new SocketRequest(
                device,
                address.mac(),
                false,
                address.vlan() == 0 ? OptionalInt.of(address.etherType()) : OptionalInt.empty(),
                Math.toIntExact(settings.get(RawEthSettings.RING_SIZE))));
        try {
            socket.addRules(List.of(rule));
            return socket;
        } catch (IOException | RuntimeException e) {
            socket.close();
            throw e;
        }
    }
}
