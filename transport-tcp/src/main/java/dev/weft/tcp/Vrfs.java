package dev.weft.tcp;

import dev.weft.spi.Host;
import dev.weft.spi.KernelRoute;
import dev.weft.spi.NetworkDevice;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.util.List;
import java.util.function.Predicate;

/** A socket belongs to one VRF, and by default a listener gets no connections from the others. */
final class Vrfs {
    private Vrfs() {}

    /** Returns a test of whether a wildcard listener of this process can be reached at one of the host's addresses. */
    static Predicate<InetAddress> reachingListeners(Host host, List<NetworkDevice> devices) {
        if (host.isSaved() || devices.stream().noneMatch(device -> isMember(host, device)) || acceptsFromAll(host)) {
            return ip -> true;
        }
        return ip -> !Addresses.isRoutable(ip)
                || KernelRoute.ask(ip, new InetSocketAddress(ip, 0))
                        .map(answer -> answer.source().isPresent())
                        .orElse(true);
    }

    /** The members of anything else are unusable. */
    private static boolean isMember(Host host, NetworkDevice device) {
        return device.whyUnusable().isEmpty()
                && Files.exists(
                        host.root().resolve("sys/class/net/" + device.name() + "/master"), LinkOption.NOFOLLOW_LINKS);
    }

    private static boolean acceptsFromAll(Host host) {
        try {
            // A sysctl must be taken in one read, which Files.readString does not do.
            return Files.readAllLines(host.root().resolve("proc/sys/net/ipv4/tcp_l3mdev_accept"))
                    .contains("1");
        } catch (IOException hidden) {
            return true;
        }
    }
}
