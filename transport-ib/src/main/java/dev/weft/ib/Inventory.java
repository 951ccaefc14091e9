package dev.weft.ib;

import dev.weft.Settings;
import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.InterfaceDescription.SpeedSource;
import dev.weft.spi.Medium;
import dev.weft.spi.TransportException;
import dev.weft.verbs.PortAttributes;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Describes ports from sysfs. Only the MTU and the demand for route headers, which it lacks, come from the adapter. */
final class Inventory {
    private static final int ASSUMED_INFINIBAND_MTU = 4096;
    /** What the kernel takes off an Ethernet MTU before it rounds down. */
    private static final int ROCE_HEADERS = 96;

    private static final Comparator<SysfsPort.GidEntry> BEST_FIRST = Comparator.<SysfsPort.GidEntry>comparingInt(
                    entry -> -entry.gid().roceVersion())
            .thenComparing(entry -> entry.gid().family());

    private final Path root;
    private final Settings settings;
    private final @Nullable Hardware hardware;

    /** Makes an inventory that has no {@code hardware} if the host is a saved one. */
    Inventory(Path root, Settings settings, @Nullable Hardware hardware) {
        this.root = root;
        this.settings = settings;
        this.hardware = hardware;
    }

    static List<SysfsPort> requirePorts(Path root, Settings settings) throws IOException {
        List<SysfsPort> ports = SysfsPort.all(root);
        if (ports.isEmpty()) {
            throw new TransportException(
                    "there is no RDMA device in " + root.resolve("sys/class/infiniband"),
                    "if this host has an adapter, load its driver, such as mlx5_ib; without one, Soft-RoCE works on any"
                            + " Ethernet device: rdma link add rxe0 type rxe netdev DEVICE");
        }
        List<String> wanted = settings.get(IbSettings.DEVICES);
        if (ports.stream().noneMatch(port -> isWanted(port, wanted))) {
            throw new TransportException(
                    "ib.devices = " + wanted + " names none of this host's ports",
                    "choose among " + ports.stream().map(SysfsPort::name).toList());
        }
        return ports;
    }

    private static boolean isWanted(SysfsPort port, List<String> wanted) {
        return wanted.isEmpty() || wanted.stream().anyMatch(port::isNamedBy);
    }

    List<InterfaceDescription> describeAll() throws IOException {
        return requirePorts(root, settings).stream().map(this::describe).toList();
    }

    /** Reads one port again, and throws if it is no longer usable. */
    LocalPort reread(String name) throws IOException {
        for (SysfsPort port : SysfsPort.all(root)) {
            if (port.name().equals(name)) {
                InterfaceDescription description = describe(port);
                if (!description.isUsable()) {
                    throw new IOException(name + ": " + description.reason());
                }
                return LocalPort.of(description);
            }
        }
        throw new IOException(name + " is gone");
    }

    private InterfaceDescription describe(SysfsPort port) {
        InterfaceDescription.Builder description = InterfaceDescription.builder(port.name(), Medium.RDMA)
                .property("state", port.word("state"))
                .property("linkLayer", port.text("link_layer"))
                .property("rate", port.text("rate"));
        boolean roce = port.isRoce();
        if (!roce) {
            description
                    .property("lid", Integer.toString(port.integer("lid")))
                    .property("lmc", Integer.toString(port.integer("lid_mask_count")));
        }
        int mtu = roce ? 1024 : ASSUMED_INFINIBAND_MTU;
        try {
            requireLive(port, roce);
            List<SysfsPort.GidEntry> gids = usableGids(port, roce);
            String wire = gids.get(0).networkDevice();
            if (!wire.isEmpty()) {
                description.wire(wire);
                mtu = roceMtu(SysfsPort.integer(
                        root.resolve("sys/class/net").resolve(wire).resolve("mtu")));
            }
            description.otherWires(
                    roce
                            ? gids.stream()
                                    .map(SysfsPort.GidEntry::networkDevice)
                                    .filter(device -> !device.isEmpty() && !device.equals(wire))
                                    .distinct()
                                    .toList()
                            : SysfsPort.ipoibDevices(root, gids.get(0).gid()));
            Map<Integer, Integer> partitions = usablePartitions(port);
            PortAttributes live = hardware == null ? null : hardware.check(port.adapter(), port.number());
            mtu = live == null ? mtu : live.activeMtu();
            IbAddress address = new IbAddress(
                    roce ? 0 : port.integer("lid"),
                    roce ? 0 : port.integer("lid_mask_count") & 7,
                    gids.stream().map(SysfsPort.GidEntry::gid).toList(),
                    List.copyOf(partitions.values()),
                    mtu,
                    !roce && live != null && live.requiresGlobalRoute(),
                    null);
            new LocalPort(
                            port.name(),
                            address,
                            gids.stream().map(SysfsPort.GidEntry::index).toList(),
                            List.copyOf(partitions.keySet()),
                            settings.get(IbSettings.PATH_BITS),
                            settings.get(IbSettings.ROUTED))
                    .addTo(description);
        } catch (IOException e) {
            description.unusable(String.valueOf(e.getMessage()));
        }
        Optional<LinkRate> reported = LinkRate.parse(port.text("rate"), roce);
        LinkRate rate = reported.orElse(LinkRate.ASSUMED);
        long bandwidth = rate.payloadBytesPerSecond(
                mtu,
                roce,
                port.adapterText("device/current_link_speed"),
                port.adapterText("device/current_link_width"));
        return description
                .mtu(mtu)
                .speed(rate.megabitsPerSecond(), reported.isPresent() ? SpeedSource.REPORTED : SpeedSource.ASSUMED)
                .cost(rate.latencyNanos(), bandwidth)
                .build();
    }

    private static int roceMtu(int ethernetMtu) {
        return ethernetMtu <= 0
                ? 1024
                : Integer.highestOneBit(Math.max(256, Math.min(4096, ethernetMtu - ROCE_HEADERS)));
    }

    private void requireLive(SysfsPort port, boolean roce) throws TransportException {
        if (!isWanted(port, settings.get(IbSettings.DEVICES))) {
            throw new TransportException("ib.devices leaves it out", "");
        }
        String type = port.adapterText("node_type");
        if (!type.isEmpty() && !type.startsWith("1:")) {
            throw new TransportException("it is not an InfiniBand or RoCE adapter (node type " + type + ")", "");
        }
        String state = port.word("state");
        if (state.equals("INIT") || state.equals("ARMED")) {
            throw new TransportException(
                    "the port is " + state + ": no subnet manager has activated it", "run one, such as opensm");
        }
        if (!state.startsWith("ACTIVE")) {
            String physical = port.word("phys_state");
            throw new TransportException(
                    "the port is " + (state.isEmpty() ? "in an unknown state" : state)
                            + (physical.isEmpty() ? "" : " (" + physical + ")"),
                    roce ? "check the cable, and bring its network device up" : "check the cable and the switch");
        }
        int lid = port.integer("lid");
        if (!roce && (lid <= 0 || lid > IbAddress.LAST_UNICAST_LID)) {
            throw new TransportException("the port has no LID", "run a subnet manager, such as opensm");
        }
    }

    private List<SysfsPort.GidEntry> usableGids(SysfsPort port, boolean roce) throws TransportException {
        Optional<Integer> chosen = settings.find(IbSettings.GID_INDEX);
        if (chosen.isPresent() || !roce) {
            int index = chosen.orElse(0);
            SysfsPort.GidEntry entry = port.gid(index, roce);
            if (entry == null) {
                throw new TransportException(
                        "slot " + index + " of its GID table is empty",
                        "set ib.gid-index to one of "
                                + port.gids().stream()
                                        .map(SysfsPort.GidEntry::index)
                                        .toList());
            }
            return List.of(entry);
        }
        List<SysfsPort.GidEntry> usable = new ArrayList<>();
        int[] perVersion = new int[3];
        for (SysfsPort.GidEntry entry : port.gids().stream().sorted(BEST_FIRST).toList()) {
            if (perVersion[entry.gid().roceVersion()]++ < IbAddress.MOST_ENTRIES / 2) {
                usable.add(entry);
            }
        }
        if (usable.isEmpty()) {
            throw new TransportException("its GID table is empty", "give its network device an IP address");
        }
        return usable;
    }

    private Map<Integer, Integer> usablePartitions(SysfsPort port) throws IOException {
        Optional<Integer> chosen = settings.find(IbSettings.PARTITION_KEY);
        Map<Integer, Integer> all = port.partitions();
        Map<Integer, Integer> usable = new TreeMap<>();
        all.forEach((index, key) -> {
            boolean wanted = chosen.isEmpty() || ((chosen.get() ^ key) & 0x7fff) == 0;
            if (wanted && usable.size() < IbAddress.MOST_ENTRIES) {
                usable.put(index, key);
            }
        });
        if (usable.isEmpty()) {
            throw new TransportException(
                    chosen.map(key -> "the port is not in partition 0x%04x; it has %s"
                                    .formatted(
                                            key,
                                            all.values().stream()
                                                    .map(it -> "0x%04x".formatted(it))
                                                    .toList()))
                            .orElse("the port is in no partition"),
                    "check ib.partition-key and the subnet manager's partitions");
        }
        return usable;
    }
}
