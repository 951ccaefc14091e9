package dev.weft.shm;

import dev.weft.linux.Libc;
import dev.weft.spi.Host;
import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.Medium;
import dev.weft.spi.MemoryAllocator;
import dev.weft.spi.Port;
import dev.weft.spi.PortContext;
import dev.weft.spi.Transport;
import dev.weft.spi.TransportException;
import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/** What the workers of one node share: the folder, its watcher, the rings' budget and the count of links. Any thread. */
final class ShmTransport implements Transport, MemoryAllocator {
    private static final long LATENCY_NANOS = 150;
    private static final long BYTES_PER_SECOND = 10_000_000_000L;

    /** So many links of a node rest at {@link Ring#RESTING_SIZE}. */
    static final int ROOMY_LINKS = 128;

    final Path directory;
    final int maxRingSize;
    final RingBudget ringBudget;

    private final Host.Question<ShmAddress, IOException> identity;
    private final SecureRandom random = new SecureRandom();
    private final int maxLinks;
    private final Semaphore linkPermits;
    private @Nullable InvitationWatcher watcher;

    /** @param identity calls {@link #identify} */
    ShmTransport(Path directory, Host.Question<ShmAddress, IOException> identity, int maxRingSize, int maxLinks) {
        this.identity = identity;
        this.directory = directory;
        this.maxRingSize = maxRingSize;
        this.ringBudget = new RingBudget(maxRingSize, () -> isMostlyFree(directory.toFile()));
        this.maxLinks = maxLinks;
        this.linkPermits = new Semaphore(maxLinks);
    }

    @Override
    public List<InterfaceDescription> interfaces() throws IOException {
        return List.of(describe(directory, identity.answer()));
    }

    static ShmAddress identify(Path directory) throws IOException {
        if (!Files.isDirectory(directory) || !Files.isReadable(directory) || !Files.isWritable(directory)) {
            throw new TransportException(
                    directory + " is not a folder that this user can read and write",
                    "mount a tmpfs there, or set shm.directory");
        }
        Map<String, Object> folder = Files.readAttributes(directory, "unix:dev,ino");
        return new ShmAddress(
                (Long) Objects.requireNonNull(folder.get("dev")),
                (Long) Objects.requireNonNull(folder.get("ino")),
                Libc.geteuid(),
                "");
    }

    private static boolean isMostlyFree(File folder) {
        return folder.getUsableSpace() >= folder.getTotalSpace() / 2;
    }

    static InterfaceDescription describe(Path directory, ShmAddress address) {
        return InterfaceDescription.builder(ShmAddress.DEVICE, Medium.SHARED_MEMORY)
                .mtu(Ring.MAX_PAYLOAD)
                .speed(BYTES_PER_SECOND * 8 / 1_000_000, InterfaceDescription.SpeedSource.ASSUMED)
                .cost(LATENCY_NANOS, BYTES_PER_SECOND)
                .addresses(List.of(address.encode()))
                .property("directory", directory.toString())
                .build();
    }

    @Override
    public List<Target> resolve(URI uri, List<InterfaceDescription> interfaces) {
        InterfaceDescription local = interfaces.get(0);
        ShmAddress remote = ShmAddress.decode(local.addresses().get(0)).named(uri);
        if (remote.name().isEmpty()) {
            throw new IllegalArgumentException("expected shm://NAME, with the listener's name");
        }
        return List.of(new Target(local, remote.encode()));
    }

    @Override
    public Port open(PortContext context) {
        return new ShmPort(this, context);
    }

    @Override
    public Optional<Memory> allocate(long size) {
        return SharedBlock.allocate(size, BlockBudget.ofProcess());
    }

    long randomId() {
        return random.nextLong() & Claim.ID_MASK;
    }

    /** Counts a new link, unless there are {@code shm.max-links}. A JVM that runs out of mappings crashes. */
    boolean admitLink() {
        return linkPermits.tryAcquire();
    }

    /** Returns whether a link that has just been admitted is one of many. */
    boolean isCrowded() {
        return maxLinks - linkPermits.availablePermits() > ROOMY_LINKS;
    }

    void linkClosed() {
        linkPermits.release();
    }

    synchronized InvitationWatcher watcher() throws IOException {
        if (watcher == null) {
            watcher = InvitationWatcher.open(directory);
        }
        return watcher;
    }

    @Override
    public synchronized void close() {
        if (watcher != null) {
            watcher.close();
            watcher = null;
        }
    }
}
