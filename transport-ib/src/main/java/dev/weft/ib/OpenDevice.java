package dev.weft.ib;

import dev.weft.verbs.AddressHandle;
import dev.weft.verbs.AddressVector;
import dev.weft.verbs.Device;
import dev.weft.verbs.ProtectionDomain;
import dev.weft.verbs.VerbsException;
import java.io.IOException;
import java.nio.channels.ClosedChannelException;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/**
 * A device with its protection domain and address handles. Making a handle or registering memory can block, so it
 * happens off the worker, and whoever is last, such a thread or the worker, closes the device.
 */
final class OpenDevice implements AutoCloseable {
    /** Two, so that one long registration does not hold up all else. */
    private static final int BACKGROUND_THREADS = 2;

    private static final long IDLE_SECONDS = 5;

    final Device device;
    final ProtectionDomain domain;
    /** Runs the slow calls for memory, even after the node has closed, for as long as the device has a user. */
    final Executor background;

    private final ThreadPoolExecutor threads;
    /** Each with the number of its users. */
    private final Map<AddressHandle, Integer> handles = new HashMap<>();

    private int users = 1;
    private boolean closed;

    OpenDevice(Device device) throws VerbsException {
        this.device = device;
        try {
            this.domain = device.createProtectionDomain();
        } catch (VerbsException e) {
            Teardown.close(device);
            throw e;
        }
        threads = new ThreadPoolExecutor(
                BACKGROUND_THREADS,
                BACKGROUND_THREADS,
                IDLE_SECONDS,
                TimeUnit.SECONDS,
                new LinkedBlockingQueue<>(),
                task -> {
                    Thread thread = new Thread(task, "weft-ib-memory");
                    thread.setDaemon(true);
                    return thread;
                });
        threads.allowCoreThreadTimeOut(true);
        background = threads;
    }

    /** Makes a handle with one user. Any thread. */
    AddressHandle createHandle(AddressVector vector) throws IOException {
        synchronized (this) {
            if (closed) {
                throw new ClosedChannelException();
            }
            users++;
        }
        try {
            AddressHandle handle = domain.createAddressHandle(vector);
            synchronized (this) {
                handles.put(handle, 1);
            }
            return handle;
        } finally {
            release();
        }
    }

    synchronized void retainHandle(AddressHandle handle) {
        handles.computeIfPresent(handle, (same, count) -> count + 1);
    }

    synchronized void releaseHandle(AddressHandle handle) {
        if (handles.remove(handle, 1)) {
            Teardown.close(handle);
        } else {
            handles.computeIfPresent(handle, (same, count) -> count - 1);
        }
    }

    /** Keeps the device open until {@link #release}. Only for one who is a user already. */
    synchronized void retain() {
        users++;
    }

    synchronized void release() {
        if (--users == 0) {
            threads.shutdown();
            handles.keySet().forEach(Teardown::close);
            handles.clear();
            Teardown.close(domain);
            Teardown.close(device);
        }
    }

    @Override
    public synchronized void close() {
        if (!closed) {
            closed = true;
            release();
        }
    }
}
