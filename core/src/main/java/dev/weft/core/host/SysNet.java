package dev.weft.core.host;

import dev.weft.spi.DeviceKind;
import dev.weft.spi.IpPrefix;
import dev.weft.spi.NetworkDevice.LinkType;
import dev.weft.spi.PeerText;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** One reading of sys/class/net. */
final class SysNet {
    private static final int ARPHRD_ETHER = 1;
    private static final int ARPHRD_INFINIBAND = 32;
    private static final int ARPHRD_LOOPBACK = 772;
    private static final int IFF_UP = 1;
    private static final int IFF_NOARP = 0x80;
    private static final int IFF_MASTER = 0x400;
    private static final int NET_ADDR_PERM = 0;
    /** The kernel stacks devices no deeper; a saved copy might hold a loop. */
    private static final int MAX_NEST_DEV = 8;

    private static final String LOWER = "lower_";
    /** How older drivers spell an unknown speed: -1 in 16 bits. */
    private static final int UNKNOWN_SPEED = 65_535;

    /** The tunnels that carry Ethernet frames and say what they are, by the line in their uevent file. */
    private static final Pattern ETHERNET_TUNNEL =
            Pattern.compile("DEVTYPE=(vxlan|geneve|gretap|ip6gretap|erspan|macsec|l2tpeth)\\b");

    private final Path folder;
    private final Set<String> names;
    /** From the bonds' own lists, for copies that lost their symbolic links. */
    private final Map<String, String> bondOfMember = new HashMap<>();

    SysNet(Path root) {
        folder = root.resolve("sys/class/net");
        names = KernelFiles.folders(folder);
        for (String name : names) {
            Path members = folder.resolve(name).resolve("bonding/slaves");
            if (Files.isRegularFile(members)) {
                for (String member : KernelFiles.text(members).split(" ", -1)) {
                    bondOfMember.put(member, name);
                }
            }
        }
    }

    Set<String> names() {
        return names;
    }

    Device read(String name, List<IpPrefix> addresses) {
        Path device = folder.resolve(name);
        long mtu = KernelFiles.number(device.resolve("mtu")).orElse(0);
        return new Device(
                name,
                (int) KernelFiles.number(device.resolve("ifindex")).orElse(0),
                linkType(name),
                kind(name, 0),
                membership(name).or(() -> whyDown(device)),
                isPositiveInt(mtu) ? OptionalInt.of((int) mtu) : OptionalInt.empty(),
                speed(name),
                KernelFiles.text(device.resolve("address")).toLowerCase(Locale.ROOT),
                List.copyOf(addresses),
                List.of());
    }

    /** A bridge reports the speed of its fastest member, which may be the 10G that a guest's veth has made up. */
    private OptionalInt speed(String name) {
        List<String> adapters = isOfType(name, "bridge")
                ? lowerDevices(name).stream()
                        .filter(lower -> kind(lower, 1) == DeviceKind.PHYSICAL)
                        .toList()
                : List.of();
        return (adapters.isEmpty() ? List.of(name) : adapters)
                .stream()
                        .mapToLong(device -> KernelFiles.number(
                                        folder.resolve(device).resolve("speed"))
                                .orElse(0))
                        .filter(speed -> isPositiveInt(speed) && speed != UNKNOWN_SPEED)
                        .mapToInt(Math::toIntExact)
                        .max();
    }

    private boolean isOfType(String name, String type) {
        return KernelFiles.text(folder.resolve(name).resolve("uevent")).contains("DEVTYPE=" + type);
    }

    /** A VRF names no type in its uevent file, as a bond does. */
    private boolean isVrf(String name) {
        long flags = KernelFiles.number(folder.resolve(name).resolve("flags")).orElse(0);
        return (flags & IFF_MASTER) != 0 && (flags & IFF_NOARP) != 0 && !isOfType(name, "bond");
    }

    private static boolean isPositiveInt(long value) {
        return value > 0 && value <= Integer.MAX_VALUE;
    }

    private LinkType linkType(String name) {
        long type = KernelFiles.number(folder.resolve(name).resolve("type"))
                .orElse(name.equals("lo") ? ARPHRD_LOOPBACK : ARPHRD_ETHER);
        return switch ((int) type) {
            case ARPHRD_ETHER -> LinkType.ETHERNET;
            case ARPHRD_INFINIBAND -> LinkType.INFINIBAND;
            case ARPHRD_LOOPBACK -> LinkType.LOOPBACK;
            default -> LinkType.OTHER;
        };
    }

    private DeviceKind kind(String name, int depth) {
        LinkType type = linkType(name);
        if (type == LinkType.LOOPBACK) {
            return DeviceKind.VIRTUAL;
        }
        if (isTunnel(name, type)) {
            return DeviceKind.TUNNEL;
        }
        Path device = folder.resolve(name);
        // A hardware address from the factory also shows an adapter in a copy that lost its symbolic links.
        boolean isAdapter =
                KernelFiles.number(device.resolve("addr_assign_type")).orElse(NET_ADDR_PERM) == NET_ADDR_PERM
                        || Files.exists(device.resolve("device"), LinkOption.NOFOLLOW_LINKS);
        return isAdapter
                        || (depth < MAX_NEST_DEV
                                && lowerDevices(name).stream()
                                        .anyMatch(lower -> kind(lower, depth + 1) == DeviceKind.PHYSICAL))
                ? DeviceKind.PHYSICAL
                : DeviceKind.VIRTUAL;
    }

    /** Returns the members of a bond or bridge, or the device under a VLAN or macvlan. */
    private List<String> lowerDevices(String name) {
        Stream<String> listed = bondOfMember.keySet().stream().filter(member -> name.equals(bondOfMember.get(member)));
        try (Stream<Path> entries = Files.list(folder.resolve(name))) {
            Stream<String> linked = entries.map(entry -> String.valueOf(entry.getFileName()))
                    .filter(entry -> entry.startsWith(LOWER))
                    .map(link -> link.substring(LOWER.length()));
            return Stream.concat(linked, listed).filter(names::contains).toList();
        } catch (IOException | UncheckedIOException removedMeanwhile) {
            return List.of();
        }
    }

    /** A device without a link layer of its own hands its packets to something else: tun, WireGuard, IPsec or PPP. */
    private boolean isTunnel(String name, LinkType type) {
        Path device = folder.resolve(name);
        return type == LinkType.OTHER
                || Files.exists(device.resolve("tun_flags"))
                || ETHERNET_TUNNEL
                        .matcher(KernelFiles.text(device.resolve("uevent")))
                        .find();
    }

    private static Optional<String> whyDown(Path device) {
        // The carrier comes first: reading it makes the kernel bring operstate up to date.
        boolean noCarrier = KernelFiles.text(device.resolve("carrier")).equals("0");
        String state = KernelFiles.text(device.resolve("operstate"));
        if ((KernelFiles.number(device.resolve("flags")).orElse(IFF_UP) & IFF_UP) == 0) {
            return Optional.of("it is down");
        }
        if (!state.isEmpty() && !state.equals("up") && !state.equals("unknown")) {
            return Optional.of("its link is " + PeerText.escape(state) + (noCarrier ? " (no carrier)" : ""));
        }
        return noCarrier ? Optional.of("its link is down (no carrier)") : Optional.empty();
    }

    private Optional<String> membership(String name) {
        Path link = folder.resolve(name).resolve("master");
        String linked = KernelFiles.linkName(link);
        Optional<String> master = Optional.ofNullable(linked.isEmpty() ? bondOfMember.get(name) : linked);
        if (master.isEmpty()) {
            // A saved copy may hold the link's target in place of the link.
            return Files.exists(link, LinkOption.NOFOLLOW_LINKS)
                    ? Optional.of("it is a member of a bond or bridge, which carries its traffic")
                    : Optional.empty();
        }
        // A VRF only gives its members a routing table: they keep their own addresses.
        return master.filter(owner -> !isVrf(owner))
                .map(owner -> "it is a member of " + PeerText.escape(owner) + ", which carries its traffic");
    }
}
