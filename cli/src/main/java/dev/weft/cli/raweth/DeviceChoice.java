package dev.weft.cli.raweth;

import dev.weft.cli.CommandFailure;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds the network device that {@code -d} and {@code -i} mean. perftest names an RDMA adapter there.
 *
 * @param root the folder that holds {@code sys/}
 * @param devices the names of the network devices
 * @param adapters the entries of {@code raweth.adapters}
 */
record DeviceChoice(Path root, List<String> devices, List<String> adapters) {
    /** Without a name it takes the first adapter, as perftest does, but never guesses among plain devices. */
    String find(@Nullable String name, int port) throws IOException {
        if (name != null && devices.contains(name)) {
            return name;
        }
        List<String> known = rdmaAdapters();
        String all = "this host has "
                + String.join(
                        ", ", Stream.concat(devices.stream(), known.stream()).toList());
        if (name == null && known.isEmpty()) {
            throw CommandFailure.usage("give the device with -d; " + all);
        }
        String adapter = name != null ? name : known.get(0);
        if (!known.contains(adapter)) {
            throw CommandFailure.usage("there is no device '" + adapter + "'; " + all);
        }
        Optional<String> found = devices.stream()
                .filter(device -> adapters.contains(device + "=" + adapter + ":" + port))
                .findFirst()
                .or(() -> devices.stream()
                        .filter(device -> belongs(device, adapter, port))
                        .findFirst());
        return found.orElseThrow(() -> CommandFailure.usage(
                "port " + port + " of " + adapter + " has no network device; give -i, or the device itself with -d"));
    }

    private List<String> rdmaAdapters() throws IOException {
        Path folder = root.resolve("sys/class/infiniband");
        try (Stream<Path> present = Files.isDirectory(folder) ? Files.list(folder) : Stream.empty()) {
            return Stream.concat(
                            present.map(path -> String.valueOf(path.getFileName())),
                            adapters.stream().map(entry -> entry.replaceAll(".*=|:.*", "")))
                    .distinct()
                    .sorted()
                    .toList();
        }
    }

    /** The port's first GID names its device; without RoCE, the two still share a PCI function. */
    private boolean belongs(String device, String adapter, int port) {
        Path net = root.resolve("sys/class/net/" + device);
        return holds(root.resolve("sys/class/infiniband/" + adapter + "/ports/" + port + "/gid_attrs/ndevs/0"), device)
                || (Files.isDirectory(net.resolve("device/infiniband/" + adapter))
                        && holds(net.resolve("dev_port"), Integer.toString(port - 1)));
    }

    private static boolean holds(Path file, String text) {
        try {
            return Files.readString(file).strip().equals(text);
        } catch (IOException e) {
            // sysfs refuses to show an empty GID.
            return false;
        }
    }
}
