package dev.weft.raweth.verbs;

import dev.weft.spi.PeerText;
import dev.weft.spi.TransportException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The port of a verbs device that carries a network device's frames. */
public record Adapter(String name, int port) {
    private static final Pattern ENTRY = Pattern.compile("([^=\\s]+)=([^:/\\s]+):([1-9]\\d?)");

    /**
     * Reads entries such as {@code eth0=mlx5_0:1}, and returns them by network device.
     *
     * @throws IllegalArgumentException if one is malformed
     */
    public static Map<String, Adapter> parseAll(List<String> entries) {
        Map<String, Adapter> adapters = new HashMap<>();
        for (String entry : entries) {
            Matcher parts = ENTRY.matcher(entry);
            if (!parts.matches()) {
                throw new IllegalArgumentException("'" + entry + "' is not of the form eth0=mlx5_0:1");
            }
            adapters.put(parts.group(1), new Adapter(parts.group(2), Integer.parseInt(parts.group(3))));
        }
        return adapters;
    }

    /** Looks for a device's adapter under {@code root}: by the PCI function that they share, or by the first GID. */
    static Optional<Adapter> find(Path root, String device) {
        Path net = root.resolve("sys/class/net").resolve(device);
        for (Path sibling : children(net.resolve("device/infiniband"))) {
            String index = text(net.resolve("dev_port"));
            return Optional.of(
                    new Adapter(nameOf(sibling), index.matches("\\d\\d?") ? Integer.parseInt(index) + 1 : 1));
        }
        for (Path adapter : children(root.resolve("sys/class/infiniband"))) {
            for (Path port : children(adapter.resolve("ports"))) {
                if (nameOf(port).matches("\\d\\d?")
                        && text(port.resolve("gid_attrs/ndevs/0")).equals(device)) {
                    return Optional.of(new Adapter(nameOf(adapter), Integer.parseInt(nameOf(port))));
                }
            }
        }
        return Optional.empty();
    }

    /** Explains why this adapter reports no flow steering. */
    TransportException noSteering(Path root) {
        String reason = name + " has no flow steering, which a raw-packet queue pair needs";
        String driver = text(root.resolve("sys/class/infiniband").resolve(name).resolve("device/uevent"));
        String parameter = text(root.resolve("sys/module/mlx4_core/parameters/log_num_mgm_entry_size"));
        if ((name.startsWith("mlx4") || driver.contains("DRIVER=mlx4_core")) && !parameter.startsWith("-")) {
            return new TransportException(
                    reason + ", because mlx4_core's log_num_mgm_entry_size is "
                            + (parameter.isEmpty() ? "not negative" : PeerText.escape(parameter)),
                    "put 'options mlx4_core log_num_mgm_entry_size=-1' in /etc/modprobe.d/mlx4.conf and reload the driver");
        }
        return new TransportException(reason, VerbsBackend.USE_PACKET);
    }

    private static String nameOf(Path path) {
        return String.valueOf(path.getFileName());
    }

    private static List<Path> children(Path folder) {
        try (Stream<Path> children = Files.list(folder)) {
            return children.sorted().toList();
        } catch (IOException e) {
            return List.of();
        }
    }

    /** Returns an empty text for what sysfs does not have, or refuses to show. */
    private static String text(Path file) {
        try {
            return Files.readString(file).strip();
        } catch (IOException e) {
            return "";
        }
    }
}
