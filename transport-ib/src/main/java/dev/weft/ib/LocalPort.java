package dev.weft.ib;

import dev.weft.spi.Address;
import dev.weft.spi.InterfaceDescription;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * All that choosing a route needs of this end. It travels in an {@link InterfaceDescription}, so that it can be saved.
 *
 * @param name the adapter and the port's number, as {@code mlx5_0:1}
 * @param address what the port advertises
 * @param gidIndices where each of the address's GIDs is in the port's table
 * @param prefixLengths the length of each GID's IP subnet; 0 if it has none, or that is not known
 * @param partitionIndices where each of its partition keys is in the port's table
 * @param pathBits the {@code ib.path-bits} setting
 * @param routed whether a router may lead to other subnets: {@code ib.routed} says so, or on RoCE the host's routes
 */
record LocalPort(
        String name,
        IbAddress address,
        List<Integer> gidIndices,
        List<Integer> prefixLengths,
        List<Integer> partitionIndices,
        int pathBits,
        boolean routed) {
    static LocalPort of(InterfaceDescription description) {
        Map<String, String> properties = description.properties();
        List<Integer> gidIndices = split(properties.getOrDefault("gidIndices", "0"));
        String lengths = properties.get("prefixLengths");
        return new LocalPort(
                description.device(),
                IbAddress.unpack(description.addresses().get(0).bytes()),
                gidIndices,
                lengths == null ? Collections.nCopies(gidIndices.size(), 0) : split(lengths),
                split(properties.getOrDefault("partitionIndices", "0")),
                Integer.parseInt(properties.getOrDefault("pathBits", "0")),
                Boolean.parseBoolean(properties.get("routed")));
    }

    void addTo(InterfaceDescription.Builder description) {
        description
                .addresses(List.of(new Address(name, address.pack())))
                .property("gidIndex", gidIndices.get(0).toString())
                .property("gidIndices", join(gidIndices))
                .property("gids", address.formatGids())
                .property("partitionIndices", join(partitionIndices))
                .property("partitionKeys", address.formatPartitions())
                .property("pathBits", Integer.toString(pathBits))
                .property("routed", Boolean.toString(routed));
        if (prefixLengths.stream().anyMatch(length -> length > 0)) {
            description.property("prefixLengths", join(prefixLengths));
        }
    }

    String adapter() {
        return name.substring(0, name.lastIndexOf(':'));
    }

    int number() {
        return Integer.parseInt(name.substring(name.lastIndexOf(':') + 1));
    }

    /** Returns whether a RoCE peer is in the subnet of the GID at a position. One of unknown size is of the usual. */
    boolean sharesSubnet(int gidAt, Gid peer) {
        Gid own = address.gids().get(gidAt);
        int length = prefixLengths.get(gidAt);
        return own.sharesSubnet(peer, length > 0 ? length : own.isIpv4() ? 24 : 64);
    }

    /** Returns this port as a dialler chose to use it, or null if it has no such GID or partition. */
    @Nullable
    LocalPort asDialled(Gid gid, int partitionIndex, int diallersPathBits) {
        int gidAt = address.gids().indexOf(gid);
        int partitionAt = partitionIndices.indexOf(partitionIndex);
        if (gidAt < 0 || partitionAt < 0) {
            return null;
        }
        return new LocalPort(
                name,
                address.narrowedTo(gid, address.partitions().get(partitionAt)),
                List.of(gidIndices.get(gidAt)),
                List.of(prefixLengths.get(gidAt)),
                List.of(partitionIndex),
                diallersPathBits,
                true);
    }

    private static String join(List<Integer> numbers) {
        return numbers.stream().map(String::valueOf).collect(Collectors.joining(","));
    }

    private static List<Integer> split(String numbers) {
        return Arrays.stream(numbers.split(",")).map(Integer::valueOf).toList();
    }
}
