package dev.weft.core.host;

import dev.weft.spi.HostIdentity;
import dev.weft.spi.IpPrefix;
import dev.weft.spi.IpRoute;
import dev.weft.spi.NetworkDevice;
import dev.weft.spi.TransportException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** A host as a folder shows it. Nothing comes from the machine that reads the folder. */
final class SavedHost implements SavableHost {
    private final Path root;
    private final ProcNet proc;
    private final Answers answers;

    private SavedHost(Path root) {
        this.root = root;
        this.proc = new ProcNet(root);
        this.answers = Answers.read(root);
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
        host.identity();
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
        return HostFacts.identity(answers).orElseGet(() -> proc.identity(root::toString));
    }

    @Override
    public Optional<String> savedAnswer(String name) throws TransportException {
        return answers.replay(name);
    }

    @Override
    public Answers answers() {
        return answers.copy();
    }

    @Override
    public List<NetworkDevice> networkDevices() {
        Map<String, Device> fromJdk = HostFacts.devices(answers);
        return fromJdk.isEmpty() ? devicesOfFilesAlone() : LiveHost.networkDevices(root, fromJdk);
    }

    private List<NetworkDevice> devicesOfFilesAlone() {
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
