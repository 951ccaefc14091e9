package dev.weft.shm;

import dev.weft.Setting;
import dev.weft.Settings;
import dev.weft.linux.Linux;
import dev.weft.spi.Address;
import dev.weft.spi.Host;
import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.Locality;
import dev.weft.spi.Reachability;
import dev.weft.spi.Transport;
import dev.weft.spi.TransportContext;
import dev.weft.spi.TransportException;
import dev.weft.spi.TransportProvider;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** The {@code shm} plugin. */
public final class ShmProvider implements TransportProvider {
    static final Setting<String> DIRECTORY = Setting.text(
                    "shm.directory", "The tmpfs folder that holds the rings. Both ends must see the same one.")
            .withDefault("/dev/shm")
            .checkedBy(Invitation::checkDirectory);
    static final Setting<Long> MAX_RING_SIZE = Setting.size(
                    "shm.max-ring-size",
                    Ring.RESTING_SIZE,
                    Ring.LARGEST_SIZE,
                    "The size to which each direction of a busy link may grow, rounded down to a power of two."
                            + " The dialler's value also bounds the listener's.")
            .withDefault(4L << 20);
    static final Setting<Integer> MAX_LINKS = Setting.integer(
                    "shm.max-links",
                    1,
                    Integer.MAX_VALUE,
                    "The most shared-memory links of one node. Each takes one mapping and two descriptors.")
            .withDefault(16_384);

    /** Made by {@link java.util.ServiceLoader}. */
    public ShmProvider() {}

    private static final String SYSTEM_FITS = "shm.system-fits";

    @Override
    public String name() {
        return "shm";
    }

    @Override
    public List<Setting<?>> settings() {
        return List.of(DIRECTORY, MAX_RING_SIZE, MAX_LINKS);
    }

    @Override
    public Transport probe(TransportContext context) throws IOException {
        Host host = context.host();
        Settings settings = context.settings();
        Path directory = Path.of(settings.get(DIRECTORY));
        if (host.isSaved()) {
            host.savedAnswer(SYSTEM_FITS);
            return new SavedShm(host, directory);
        }
        host.ask(SYSTEM_FITS, ShmProvider::requireSystem, fits -> "yes");
        return new ShmTransport(
                directory,
                () -> host.ask(SavedShm.nameOf(directory), () -> ShmTransport.identify(directory), SavedShm::text),
                Integer.highestOneBit(settings.get(MAX_RING_SIZE).intValue()),
                settings.get(MAX_LINKS));
    }

    private static boolean requireSystem() throws TransportException {
        Optional<String> problem = Linux.problem();
        if (problem.isPresent()) {
            throw new TransportException(
                    problem.get(), "run on 64-bit Linux with JNA, and point jna.tmpdir at a folder that allows exec");
        }
        return true;
    }

    @Override
    public Reachability reach(InterfaceDescription local, Address remote, Locality locality) {
        if (locality == Locality.REMOTE) {
            return Reachability.unreachable("other-host", "the peer is on another host", "");
        }
        if (!ShmAddress.hasKnownVersion(remote)) {
            return Reachability.unreachable(
                    "other-version", "the peer lays out its rings differently", "run the same release on both ends");
        }
        ShmAddress here = ShmAddress.decode(local.addresses().get(0));
        ShmAddress there = ShmAddress.decode(remote);
        if (here.fileSystem() != there.fileSystem() || here.inode() != there.inode()) {
            return Reachability.unreachable(
                    "other-memory",
                    "the peer does not share this node's " + local.properties().get("directory"),
                    "mount one tmpfs in both containers, as docker's --ipc does, and name it in shm.directory");
        }
        if (here.user() != there.user()) {
            return Reachability.unreachable(
                    "other-user",
                    "the peer runs as user " + Integer.toUnsignedString(there.user()) + " and this node as user "
                            + Integer.toUnsignedString(here.user()),
                    "run both as one user");
        }
        return Reachability.plausible("both ends can map the same memory");
    }

    @Override
    public String format(Address address) {
        return ShmAddress.decode(address).toString();
    }
}
