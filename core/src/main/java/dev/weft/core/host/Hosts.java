package dev.weft.core.host;

import dev.weft.Settings;
import dev.weft.SettingsException;
import dev.weft.core.settings.CoreSettings;
import dev.weft.spi.Host;
import dev.weft.spi.PeerText;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Opens the inventory that the settings ask for, and saves one. */
public final class Hosts {
    /** What {@link SysNet} and {@link ProcNet} read. */
    private static final List<String> NETWORK_FILES = List.of(
            "sys/class/net/*/{type,flags,operstate,carrier,mtu,speed,address,addr_assign_type,ifindex,uevent,tun_flags,"
                    + "master,lower_*}",
            "sys/class/net/*/bonding/slaves",
            "sys/class/net/*/device/uevent",
            "proc/net/{dev,route,ipv6_route,fib_trie,if_inet6}");

    private Hosts() {}

    /**
     * Writes a host that {@link #open} returned into a new or empty folder. Any thread.
     *
     * @param pluginFiles as in {@link dev.weft.spi.TransportProvider#hostFiles}
     */
    public static void save(Host host, List<String> pluginFiles, Path folder) throws IOException {
        if (Files.exists(folder) && !Files.isDirectory(folder)) {
            throw new IOException(folder + " is not a folder");
        }
        try (Stream<Path> entries = Files.list(Files.createDirectories(folder))) {
            if (entries.findAny().isPresent()) {
                throw new IOException(folder + " is not empty");
            }
        }
        Answers answers = ((SavableHost) host).answers();
        HostFacts.putIdentity(answers, host.identity());
        answers.write(folder);
        // It marks a saved host, also of a system that has none.
        Files.createDirectory(folder.resolve("sys"));
        for (List<String> patterns : List.of(NETWORK_FILES, pluginFiles)) {
            for (String pattern : patterns) {
                TreeCopy.copy(host.root(), folder, pattern);
            }
        }
    }

    /**
     * Returns the live host or, with {@code host.root}, a saved one. Any thread.
     *
     * @throws SettingsException if {@code host.root} is not a saved host
     */
    public static Host open(Settings settings) {
        Optional<String> root = settings.find(CoreSettings.HOST_ROOT);
        if (root.isEmpty()) {
            return new LiveHost(Path.of("/"));
        }
        try {
            return SavedHost.open(Path.of(root.get()));
        } catch (IllegalArgumentException e) {
            String origin = settings.entries().stream()
                    .filter(entry -> entry.key().equals(CoreSettings.HOST_ROOT.key()))
                    .map(entry -> entry.origin() + ": ")
                    .findFirst()
                    .orElse("");
            throw new SettingsException(origin + "host.root = " + PeerText.escape(root.get() + ": " + e.getMessage()));
        }
    }
}
