package dev.weft.core.host;

import dev.weft.spi.IpPrefix;
import dev.weft.spi.NetworkDevice.LinkType;
import dev.weft.spi.PeerText;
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

/** One reading of sys/class/net. */
final class SysNet {
    private static final int ARPHRD_ETHER = 1;
    private static final int ARPHRD_INFINIBAND = 32;
    private static final int ARPHRD_LOOPBACK = 772;
    private static final int IFF_UP = 1;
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
        long speed = KernelFiles.number(device.resolve("speed")).orElse(0);
        return new Device(
                name,
                (int) KernelFiles.number(device.resolve("ifindex")).orElse(0),
                linkType(name),
                isTunnel(name),
                membership(name).or(() -> whyDown(device)),
                isPositiveInt(mtu) ? (int) mtu : Device.DEFAULT_MTU,
                isPositiveInt(speed) && speed != UNKNOWN_SPEED ? OptionalInt.of((int) speed) : OptionalInt.empty(),
                KernelFiles.text(device.resolve("address")).toLowerCase(Locale.ROOT),
                List.copyOf(addresses));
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

    /** A device without a link layer of its own hands its packets to something else: tun, WireGuard, IPsec or PPP. */
    private boolean isTunnel(String name) {
        Path device = folder.resolve(name);
        return linkType(name) == LinkType.OTHER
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
        return master.filter(owner -> !KernelFiles.text(folder.resolve(owner).resolve("uevent"))
                        .contains("DEVTYPE=vrf"))
                .map(owner -> "it is a member of " + PeerText.escape(owner) + ", which carries its traffic");
    }
}
