package dev.weft.core.host;

import dev.weft.spi.Host;
import dev.weft.spi.HostIdentity;
import dev.weft.spi.IpPrefix;
import dev.weft.spi.IpRoute;
import dev.weft.spi.NetworkDevice;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** A host as a folder shows it. Nothing comes from the machine that reads the folder. */
final class SavedHost implements Host {
    private final Path root;
    private final ProcNet proc;

    private SavedHost(Path root) {
        this.root = root;
        this.proc = new ProcNet(root);
    }

    /** Throws {@link IllegalArgumentException} with the cause unless {@code root} is a well-formed saved host. */
    static SavedHost open(Path root) {
        if (!Files.isDirectory(root)) {
            throw new IllegalArgumentException("there is no such folder");
        }
        if (!Files.isDirectory(root.resolve("sys")) && !Files.isDirectory(root.resolve("proc"))) {
            throw new IllegalArgumentException("the folder holds neither sys/ nor proc/");
        }
        SavedHost host = new SavedHost(root.toAbsolutePath().normalize());
        host.networkDevices();
        return host;
    }

    @Override
    public Path root() {
        return root;
    }

    @Override
    public boolean isSaved() {
        return true;
    }

    @Override
    public HostIdentity identity() {
        return proc.identity(root::toString);
    }

    @Override
    public List<NetworkDevice> networkDevices() {
        SysNet sys = new SysNet(root);
        Map<String, List<IpPrefix>> addresses = proc.addresses();
        AddressStates states = proc.addressStates();
        return Stream.of(sys.names(), proc.deviceNames(), addresses.keySet())
                .flatMap(Set::stream)
                .distinct()
                .sorted()
                .<NetworkDevice>map(name -> states.applyTo(sys.read(name, addresses.getOrDefault(name, List.of()))))
                .toList();
    }

    @Override
    public List<IpRoute> routes() {
        return proc.routes();
    }
}
