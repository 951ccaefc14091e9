package dev.weft.ib;

import dev.weft.spi.DeviceKind;
import dev.weft.spi.IpPrefix;
import dev.weft.spi.IpRoute;
import dev.weft.spi.NetworkDevice;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Chooses among a RoCE port's GIDs. The kernel adds some for every network device that is stacked on the port, whatever
 * its kind and its namespace.
 */
final class RoceGids {
    /** What the kernel takes off an Ethernet MTU before it rounds down. */
    private static final int ROCE_HEADERS = 96;

    private static final Comparator<Located> BEST_FIRST = Comparator.<Located>comparingInt(
                    it -> -it.gid().roceVersion())
            .thenComparing(it -> it.gid().family());

    /** Whether an address is this network namespace's. */
    enum Owner {
        THIS,
        OTHER,
        UNKNOWN
    }

    /**
     * A GID with what the host says of it.
     *
     * @param wire the name of its network device; may be empty
     * @param prefixLength of its subnet; 0 if that is not known
     */
    record Located(
            int index,
            Gid gid,
            String wire,
            Owner owner,
            int prefixLength,
            @Nullable NetworkDevice device) {
        DeviceKind kind() {
            return device == null ? DeviceKind.PHYSICAL : device.kind();
        }

        /** Returns the largest RoCE MTU that fits its device, or 0 if that is not known. */
        int mtu() {
            return device == null || device.isMtuAssumed()
                    ? 0
                    : Integer.highestOneBit(Math.max(256, Math.min(4096, device.mtu() - ROCE_HEADERS)));
        }
    }

    private final Map<String, NetworkDevice> devices = new HashMap<>();
    private final Map<Gid, IpPrefix> held = new HashMap<>();
    private final List<IpRoute> routes;

    RoceGids(List<NetworkDevice> all, List<IpRoute> routes) {
        this.routes = routes;
        for (NetworkDevice device : all) {
            devices.put(device.name(), device);
            device.addresses().forEach(prefix -> held.put(Gid.of(prefix.address()), prefix));
        }
    }

    Located locate(SysfsPort.GidEntry entry) {
        Gid gid = entry.gid();
        NetworkDevice device = devices.get(entry.networkDevice());
        IpPrefix prefix = held.get(new Gid(gid.prefix(), gid.id(), 0));
        return new Located(
                entry.index(),
                gid,
                entry.networkDevice(),
                prefix != null ? Owner.THIS : ownerOfUnheld(gid, device),
                prefix != null ? prefix.length() : 0,
                device);
    }

    private Owner ownerOfUnheld(Gid gid, @Nullable NetworkDevice device) {
        if (device == null) {
            return Owner.OTHER;
        }
        // A device has this GID even with IPv6 off. Its name proves nothing: every pod may call its own net1.
        if (gid.family() == Gid.Family.LINK_LOCAL && device.hardwareAddress().matches("(\\p{XDigit}{2}:?){6}")) {
            long mac = HexFormat.fromHexDigitsToLong(device.hardwareAddress().replace(":", ""));
            long eui64 = ((mac >>> 24) ^ 0x020000) << 40 | 0xfffeL << 24 | (mac & 0xffffff);
            return gid.id() == eui64 ? Owner.THIS : Owner.OTHER;
        }
        return held.keySet().stream().anyMatch(other -> other.isIpv4() == gid.isIpv4()) ? Owner.OTHER : Owner.UNKNOWN;
    }

    /** Returns those to advertise, best first. No test leaves out all of them: a probe then decides. */
    List<Located> choose(List<SysfsPort.GidEntry> table, Predicate<String> allowsWire) {
        List<Located> all = table.stream().map(this::locate).sorted(BEST_FIRST).toList();
        if (all.stream().anyMatch(it -> it.owner() == Owner.THIS)) {
            all = prefer(all, it -> it.owner() != Owner.OTHER);
        }
        List<String> allowed =
                all.stream().map(Located::wire).distinct().filter(allowsWire).toList();
        all = prefer(all, it -> allowed.contains(it.wire()));
        // An adapter does not wrap its packets as the tunnel would.
        all = prefer(all, it -> it.kind() != DeviceKind.TUNNEL);
        List<Located> chosen = new ArrayList<>();
        int[] perVersion = new int[3];
        for (Located each : all) {
            if (perVersion[each.gid().roceVersion()]++ < IbAddress.MOST_ENTRIES / 2) {
                chosen.add(each);
            }
        }
        return chosen;
    }

    /** Returns false if the host's routes show that these lead only to their own subnets, as a cluster's rails do. */
    boolean mayHaveRouter(List<Located> gids) {
        List<String> wires = gids.stream().map(Located::wire).toList();
        return gids.stream().allMatch(it -> it.prefixLength() == 0)
                || routes.stream()
                        .anyMatch(route ->
                                route.viaGateway() && (route.device().isEmpty() || wires.contains(route.device())));
    }

    private static List<Located> prefer(List<Located> all, Predicate<Located> test) {
        List<Located> passed = all.stream().filter(test).toList();
        return passed.isEmpty() ? all : passed;
    }
}
