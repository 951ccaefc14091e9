package dev.weft.ib;

import dev.weft.Node;
import dev.weft.NodeBuilder;
import dev.weft.TransportStatus;
import dev.weft.Weft;
import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.Locality;
import dev.weft.spi.Reachability;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;

/** Writes the sysfs files of an adapter named hca0, and opens nodes on them. */
final class SavedHostFolder {
    static final String DEFAULT_PREFIX = "fe80:0000:0000:0000";
    static final String LINK_LOCAL = "fe80:0000:0000:0000:0202:c9ff:fe00:0001";
    static final String IPV4 = "0000:0000:0000:0000:0000:ffff:0a09:0001";
    static final String IPV6 = "fd00:0000:0000:0000:0000:0000:0000:0001";
    static final String V1 = "IB/RoCE v1";
    static final String V2 = "RoCE v2";

    private final Path root;
    private final Map<String, String> settings = new HashMap<>();
    private final StringBuilder routes = new StringBuilder();
    private final StringBuilder addresses = new StringBuilder();

    SavedHostFolder(Path parent) {
        root = parent.resolve(UUID.randomUUID().toString());
        write("proc/version", "Linux");
    }

    SavedHostFolder write(String file, String text) {
        try {
            Files.createDirectories(root.resolve(file).getParent());
            Files.writeString(root.resolve(file), text + "\n");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return this;
    }

    SavedHostFolder port(String file, String text) {
        return write("sys/class/infiniband/hca0/ports/1/" + file, text);
    }

    SavedHostFolder without(String portFile) {
        try {
            Files.delete(root.resolve("sys/class/infiniband/hca0/ports/1/" + portFile));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return this;
    }

    SavedHostFolder infiniband(String prefix) {
        return port("state", "4: ACTIVE")
                .port("link_layer", "InfiniBand")
                .port("rate", "100 Gb/sec (4X EDR)")
                .port("lid", "0x10")
                .port("gids/0", prefix + ":0002:c903:0000:0001")
                .port("pkeys/0", "0xffff");
    }

    /** Makes a RoCE port on eth0 from pairs of a GID and its type. */
    SavedHostFolder roce(String... table) {
        port("state", "4: ACTIVE").port("link_layer", "Ethernet").port("rate", "100 Gb/sec (4X EDR)");
        for (int index = 0; index < table.length / 2; index++) {
            gid(index, table[2 * index], table[2 * index + 1]);
        }
        return this;
    }

    SavedHostFolder gid(int index, String gid, String type) {
        return gid(index, gid, type, "eth0");
    }

    SavedHostFolder gid(int index, String gid, String type, String device) {
        return port("gids/" + index, gid)
                .port("gid_attrs/types/" + index, type)
                .port("gid_attrs/ndevs/" + index, device);
    }

    static String ipv4(int a, int b, int c, int d) {
        return "0000:0000:0000:0000:0000:ffff:%02x%02x:%02x%02x".formatted(a, b, c, d);
    }

    /** Gives a network device the address 10.{@code subnet}.0.{@code host}/16. */
    SavedHostFolder address(String device, int subnet, int host) {
        routes.append("%s 0000%02X0A 00000000 0001 0 0 0 0000FFFF 0 0 0\n".formatted(device, subnet));
        addresses.append("|-- 10.%d.0.%d\n/32 host LOCAL\n".formatted(subnet, host));
        return write("sys/class/net/" + device + "/operstate", "up")
                .write("proc/net/route", routes.toString())
                .write("proc/net/fib_trie", addresses.toString());
    }

    /** Adds a default route by way of 10.{@code subnet}.0.254. */
    SavedHostFolder gateway(String device, int subnet) {
        routes.append("%s 00000000 FE00%02X0A 0003 0 0 0 00000000 0 0 0\n".formatted(device, subnet));
        return write("proc/net/route", routes.toString());
    }

    SavedHostFolder set(String key, String value) {
        settings.put(key, value);
        return this;
    }

    Node open() {
        NodeBuilder builder = Weft.builder().set("host.root", root.toString());
        settings.forEach(builder::set);
        return builder.open();
    }

    TransportStatus status() {
        try (Node node = open()) {
            return status(node);
        }
    }

    static TransportStatus status(Node node) {
        return node.describe().transports().stream()
                .filter(it -> it.name().equals("ib"))
                .findFirst()
                .orElseThrow();
    }

    InterfaceDescription firstPort() {
        return status().interfaces().get(0);
    }

    Reachability reach(SavedHostFolder peer) {
        return new IbProvider().reach(firstPort(), peer.firstPort().addresses().get(0), Locality.REMOTE);
    }
}
