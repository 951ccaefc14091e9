package dev.weft.ib;

import dev.weft.Setting;
import dev.weft.Settings;
import dev.weft.linux.Libc;
import dev.weft.linux.Linux;
import dev.weft.spi.TransportException;
import dev.weft.verbs.CompletionQueue;
import dev.weft.verbs.Device;
import dev.weft.verbs.DeviceAttributes;
import dev.weft.verbs.MemoryRegion;
import dev.weft.verbs.PortAttributes;
import dev.weft.verbs.ProtectionDomain;
import dev.weft.verbs.QueuePair;
import dev.weft.verbs.Verbs;
import dev.weft.verbs.VerbsException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Opens adapters, and turns the library's refusals into causes and remedies. Any thread. */
final class Hardware implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Hardware.class);
    private static final String RAISE_MEMLOCK =
            "raise it with ulimit -l unlimited, LimitMEMLOCK=infinity in a systemd unit or --ulimit memlock=-1 for a container";
    private static final String GRANT_ACCESS = "give this user read and write permission on /dev/infiniband/uverbs*";
    private static final int TRIAL_DEPTH = 8;

    private final Path root;
    private final Verbs verbs;
    private final Settings settings;
    // Opening is slow, and every connect asks about every port.
    private final Map<String, Device> checked = new HashMap<>();
    // On mlx5 each of a table's 128 slots costs a firmware command.
    private final Map<SysfsPort, Map<Integer, Integer>> partitions = new HashMap<>();
    private final AtomicBoolean hasWarnedOfMemory = new AtomicBoolean();
    private final AtomicBoolean hasWarnedOfWindows = new AtomicBoolean();

    Hardware(Path root, Settings settings) throws TransportException {
        this.root = root;
        this.settings = settings;
        Optional<String> problem = Linux.problem();
        if (problem.isPresent()) {
            throw new TransportException(problem.get(), "");
        }
        try {
            verbs = Verbs.load(settings.get(IbSettings.LIBRARY));
        } catch (IOException e) {
            throw new TransportException(
                    String.valueOf(e.getMessage()),
                    "install rdma-core's library and drivers (on Debian, libibverbs1 and ibverbs-providers), or set"
                            + " ib.library",
                    e);
        }
    }

    Device open(String adapter) throws IOException {
        // The library would wait seconds for another file to appear, and then name the wrong cause.
        Optional<Path> file = SysfsPort.deviceFile(root, adapter);
        if (file.isPresent() && !Files.exists(file.get())) {
            throw new TransportException(
                    "cannot open " + adapter + ": " + file.get() + " is missing",
                    "in a container, pass /dev/infiniband into it");
        }
        if (file.isPresent() && !(Files.isReadable(file.get()) && Files.isWritable(file.get()))) {
            throw new TransportException("cannot open " + adapter + ": no permission for " + file.get(), GRANT_ACCESS);
        }
        try {
            return verbs.open(adapter);
        } catch (VerbsException e) {
            boolean denied = e.errno() == VerbsException.EACCES || e.errno() == VerbsException.EPERM;
            String missing = file.isPresent()
                    ? "install its driver library (on Debian, ibverbs-providers)"
                    : "load the ib_uverbs module";
            throw new TransportException(
                    "cannot open " + adapter + ": " + e.getMessage(), denied ? GRANT_ACCESS : missing, e);
        }
    }

    /** Makes sure that a port can be used with these settings, and returns its attributes. */
    synchronized PortAttributes check(String adapter, int port) throws IOException {
        Device device = checked.remove(adapter);
        boolean isNew = device == null;
        if (device == null) {
            device = open(adapter);
        }
        try {
            boolean hasChanged = isNew;
            while (device.nextEvent() != null) {
                hasChanged = true;
            }
            if (hasChanged) {
                partitions.keySet().removeIf(known -> known.adapter().equals(adapter));
            }
            if (isNew) {
                checkLimits(device);
            }
            PortAttributes attributes = device.port(port);
            if (!IbAddress.isMtu(attributes.activeMtu())) {
                throw new IOException("the adapter reports no valid MTU");
            }
            checked.put(adapter, device);
            return attributes;
        } catch (IOException e) {
            Teardown.close(device);
            throw e;
        }
    }

    /** Returns a port's partition keys, which are read again only after {@link #check} has met an event. */
    synchronized Map<Integer, Integer> partitions(SysfsPort port) throws IOException {
        Map<Integer, Integer> keys = partitions.get(port);
        if (keys == null) {
            keys = port.partitions();
            partitions.put(port, keys);
        }
        return keys;
    }

    private void checkLimits(Device device) throws IOException {
        DeviceAttributes limits = device.attributes();
        if (limits.maxReads() == 0) {
            throw new TransportException("the adapter lacks RDMA reads", "");
        }
        requireDatagrams(device);
        requireAtMost(IbSettings.SEND_DEPTH, limits.maxQueueDepth());
        int need = Buffers.bytesNeeded(settings);
        // Only a try shows whether the process may exceed its limit.
        if (Libc.softLimit(Libc.RLIMIT_MEMLOCK) < need) {
            try (ProtectionDomain domain = device.createProtectionDomain()) {
                domain.register(ByteBuffer.allocateDirect(need), MemoryRegion.Access.LOCAL)
                        .close();
            } catch (VerbsException e) {
                throw explain(e);
            }
        }
    }

    /** No attribute tells whether an adapter has datagram pairs. */
    private void requireDatagrams(Device device) throws IOException {
        try (ProtectionDomain domain = device.createProtectionDomain();
                CompletionQueue queue = device.createCompletionQueue(2 * TRIAL_DEPTH, 1)) {
            domain.createQueuePair(QueuePair.Type.DATAGRAM, queue, queue, TRIAL_DEPTH, TRIAL_DEPTH, 0)
                    .close();
        } catch (VerbsException e) {
            if (e.errno() != VerbsException.EOPNOTSUPP && e.errno() != VerbsException.EINVAL) {
                throw explain(e);
            }
            throw new TransportException(
                    "the adapter has no datagram queue pairs, through which links are made (" + e.getMessage() + ")",
                    "use tcp on its network device",
                    e);
        }
    }

    private void requireAtMost(Setting<Integer> setting, int limit) throws TransportException {
        if (settings.get(setting) > limit) {
            throw new TransportException(
                    setting.key() + " is " + settings.get(setting) + ", but the adapter's limit is " + limit,
                    "lower it");
        }
    }

    /** Names the memlock limit where that is the likely cause of a failure to make a queue or register memory. */
    IOException explain(VerbsException failure) {
        long limit = memlockLimitBehind(failure);
        if (limit == Long.MAX_VALUE) {
            return failure;
        }
        return new TransportException(
                "the memlock limit is " + limit / 1024 + " KiB, and each worker needs "
                        + Buffers.bytesNeeded(settings) / 1024 + " KiB locked for each port, and more for each link ("
                        + failure.getMessage() + ")",
                RAISE_MEMLOCK + "; or lower ib.receive-depth, ib.send-buffers and ib.read-buffers",
                failure);
    }

    /** Says once why the application's memory could not be registered. */
    void warnUnregistered(String port, int size, VerbsException cause) {
        if (!hasWarnedOfMemory.getAndSet(true)) {
            long limit = memlockLimitBehind(cause);
            LOG.warn(
                    "Gets and puts on {} are copied when their memory cannot be registered. It failed for {} bytes: {}{}",
                    port,
                    size,
                    cause.getMessage(),
                    limit == Long.MAX_VALUE ? "" : ". The memlock limit is " + limit / 1024 + " KiB; " + RAISE_MEMLOCK);
        }
    }

    /** Says once why an adapter that claims to have memory windows gives none. */
    void warnWithoutWindows(String port, IOException cause) {
        if (!hasWarnedOfWindows.getAndSet(true)) {
            LOG.warn("Regions are served by messages where {} gives no memory window: {}", port, cause.getMessage());
        }
    }

    /** Returns the memlock limit if it can have caused this failure, or else {@link Long#MAX_VALUE}. */
    private static long memlockLimitBehind(VerbsException failure) {
        try {
            boolean fits = failure.errno() == VerbsException.ENOMEM || failure.errno() == VerbsException.EPERM;
            return fits ? Libc.softLimit(Libc.RLIMIT_MEMLOCK) : Long.MAX_VALUE;
        } catch (IOException e) {
            return Long.MAX_VALUE;
        }
    }

    @Override
    public synchronized void close() {
        checked.values().forEach(Teardown::close);
        checked.clear();
    }
}
