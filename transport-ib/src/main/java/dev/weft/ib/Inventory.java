package dev.weft.ib;

import dev.weft.Settings;
import dev.weft.ib.RoceGids.Located;
import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.InterfaceDescription.SpeedSource;
import dev.weft.spi.Medium;
import dev.weft.spi.TransportContext;
import dev.weft.spi.TransportException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Describes ports from sysfs. Only the MTU and the demand for route headers, which it lacks, come from the adapter.
 * Reading a port's state, LID or rate can cost a firmware command, so each is read once.
 */
final class Inventory {
    private static final int ASSUMED_INFINIBAND_MTU = 4096;
    private static final int ASSUMED_ROCE_MTU = 1024;

    private final Path root;
    private final TransportContext context;
    private final Settings settings;
    private final @Nullable Hardware hardware;

    /** Makes an inventory that has no {@code hardware} if the host is a saved one. */
    Inventory(Path root, TransportContext context, @Nullable Hardware hardware) {
        this.root = root;
        this.context = context;
        this.settings = context.settings();
        this.hardware = hardware;
    }

    static List<SysfsPort> requirePorts(Path root, Settings settings) throws IOException {
        List<SysfsPort> ports = SysfsPort.all(root);
        if (ports.isEmpty()) {
            throw new TransportException(
                    "there is no RDMA device in /sys/class/infiniband",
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
        List<SysfsPort> ports = requirePorts(root, settings);
        RoceGids host = readHost(ports);
        return ports.stream().map(port -> describe(port, host)).toList();
    }

    private RoceGids readHost(List<SysfsPort> ports) {
        return ports.stream().anyMatch(SysfsPort::isRoce)
                ? new RoceGids(context.host().networkDevices(), context.host().routes())
                : new RoceGids(List.of(), List.of());
    }

    /** Reads one port again, and throws if it is no longer usable. */
    LocalPort reread(String name) throws IOException {
        for (SysfsPort port : SysfsPort.all(root)) {
            if (port.name().equals(name)) {
                InterfaceDescription description = describe(port, readHost(List.of(port)));
                if (!description.isUsable()) {
                    throw new IOException(name + ": " + description.reason());
                }
                return LocalPort.of(description);
            }
        }
        throw new IOException(name + " is gone");
    }

    private InterfaceDescription describe(SysfsPort port, RoceGids host) {
        String state = port.word("state");
        String rateText = port.text("rate");
        InterfaceDescription.Builder description = InterfaceDescription.builder(port.name(), Medium.RDMA)
                .property("state", state)
                .property("linkLayer", port.text("link_layer"))
                .property("rate", rateText);
        boolean roce = port.isRoce();
        OptionalInt lid = roce ? OptionalInt.empty() : port.integer("lid");
        OptionalInt lmc = roce ? OptionalInt.empty() : port.integer("lid_mask_count");
        lid.ifPresent(value -> description.property("lid", Integer.toString(value)));
        lmc.ifPresent(value -> description.property("lmc", Integer.toString(value)));
        int mtu = roce ? ASSUMED_ROCE_MTU : ASSUMED_INFINIBAND_MTU;
        boolean knowsMtu = false;
        try {
            requireLive(port, roce, state);
            if (!roce) {
                requireLid(lid);
            }
            List<Located> gids = usableGids(port, roce, host);
            describeWires(description, port, gids);
            PortAnswer live = PortAnswer.of(port, context.host(), hardware);
            Map<Integer, Integer> partitions =
                    usablePartitions(hardware == null ? port.partitions() : hardware.partitions(port));
            List<Integer> mtus = gids.stream().map(gid -> mtu(gid, roce, live)).toList();
            mtu = mtus.get(0);
            knowsMtu = live != null || gids.get(0).mtu() > 0;
            IbAddress address = new IbAddress(
                    lid.orElse(0),
                    lmc.orElse(0) & 7,
                    gids.stream().map(Located::gid).toList(),
                    List.copyOf(partitions.values()),
                    mtus,
                    !roce && live != null && live.requiresGlobalRoute(),
                    null);
            new LocalPort(
                            port.name(),
                            address,
                            gids.stream().map(Located::index).toList(),
                            gids.stream().map(Located::prefixLength).toList(),
                            List.copyOf(partitions.keySet()),
                            settings.get(IbSettings.PATH_BITS),
                            settings.get(IbSettings.ROUTED) || (roce && host.mayHaveRouter(gids)))
                    .addTo(description);
        } catch (IOException e) {
            description.unusable(String.valueOf(e.getMessage()));
        }
        Optional<LinkRate> reported = LinkRate.parse(rateText, roce);
        LinkRate rate = reported.orElse(LinkRate.ASSUMED);
        long bandwidth = rate.payloadBytesPerSecond(
                mtu,
                roce,
                port.adapterText("device/current_link_speed"),
                port.adapterText("device/current_link_width"));
        return description
                .mtu(mtu)
                .mtuAssumed(!knowsMtu)
                .speed(rate.megabitsPerSecond(), reported.isPresent() ? SpeedSource.REPORTED : SpeedSource.ASSUMED)
                .cost(rate.latencyNanos(), bandwidth)
                .build();
    }

    /** RoCE has no path MTU discovery, and a port's MTU ignores that of a VLAN on it. */
    private int mtu(Located gid, boolean roce, @Nullable PortAnswer live) {
        int most = settings.find(IbSettings.MTU).orElse(Integer.MAX_VALUE);
        if (live != null) {
            most = Math.min(most, live.activeMtu());
        }
        if (gid.mtu() > 0) {
            return Math.min(most, gid.mtu());
        }
        return live != null ? most : Math.min(most, roce ? ASSUMED_ROCE_MTU : ASSUMED_INFINIBAND_MTU);
    }

    private void describeWires(InterfaceDescription.Builder description, SysfsPort port, List<Located> gids)
            throws IOException {
        List<String> wires = new ArrayList<>();
        if (port.isRoce()) {
            gids.stream()
                    .map(Located::wire)
                    .distinct()
                    .filter(wire -> !wire.isEmpty())
                    .forEach(wires::add);
        } else {
            wires.add(port.name());
            wires.addAll(SysfsPort.ipoibDevices(root, gids.get(0).gid()));
        }
        if (!wires.isEmpty()) {
            // The setting interfaces judges a port by this one.
            String first = wires.stream()
                    .filter(wire -> context.allows(port.name(), wire))
                    .findFirst()
                    .orElse(wires.get(0));
            wires.remove(first);
            description.wire(first).otherWires(wires).kind(gids.get(0).kind());
        }
    }

    private void requireLive(SysfsPort port, boolean roce, String state) throws TransportException {
        if (!isWanted(port, settings.get(IbSettings.DEVICES))) {
            throw new TransportException("ib.devices leaves it out", "");
        }
        String type = port.adapterText("node_type");
        if (!type.isEmpty() && !type.startsWith("1:")) {
            throw new TransportException("it is not an InfiniBand or RoCE adapter (node type " + type + ")", "");
        }
        if (state.isEmpty()) {
            throw unknown("state", "state");
        }
        if (state.equals("INIT") || state.equals("ARMED")) {
            throw new TransportException(
                    "the port is " + state + ": no subnet manager has activated it", "run one, such as opensm");
        }
        if (!state.startsWith("ACTIVE")) {
            String physical = port.word("phys_state");
            throw new TransportException(
                    "the port is " + state + (physical.isEmpty() ? "" : " (" + physical + ")"),
                    roce ? "check the cable, and bring its network device up" : "check the cable and the switch");
        }
    }

    private static void requireLid(OptionalInt lid) throws TransportException {
        if (lid.isEmpty()) {
            throw unknown("LID", "lid");
        }
        if (lid.getAsInt() <= 0 || lid.getAsInt() > IbAddress.LAST_UNICAST_LID) {
            throw new TransportException("the port has no LID", "run a subnet manager, such as opensm");
        }
    }

    private static TransportException unknown(String what, String file) {
        return new TransportException(
                "the port's " + what + " is unknown: its file " + file + " is missing or unreadable", "");
    }

    private List<Located> usableGids(SysfsPort port, boolean roce, RoceGids host) throws TransportException {
        Optional<Integer> chosen = settings.find(IbSettings.GID_INDEX);
        if (chosen.isPresent() || !roce) {
            int index = chosen.orElse(0);
            SysfsPort.GidEntry entry = port.gid(index, roce);
            if (entry == null) {
                requireGidTable(port);
                throw new TransportException(
                        "slot " + index + " of its GID table is empty",
                        "set ib.gid-index to one of "
                                + port.gids().stream()
                                        .map(SysfsPort.GidEntry::index)
                                        .toList());
            }
            return List.of(host.locate(entry));
        }
        List<Located> usable = host.choose(port.gids(), wire -> context.allows(port.name(), wire));
        if (usable.isEmpty()) {
            requireGidTable(port);
            throw new TransportException("its GID table is empty", "give its network device an IP address");
        }
        return usable;
    }

    /** The kernel shows an empty slot as zeros. */
    private static void requireGidTable(SysfsPort port) throws TransportException {
        if (port.text("gids/0").isEmpty() && port.gids().isEmpty()) {
            throw unknown("GID", "gids/0");
        }
    }

    private Map<Integer, Integer> usablePartitions(Map<Integer, Integer> all) throws IOException {
        Optional<Integer> chosen = settings.find(IbSettings.PARTITION_KEY);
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
