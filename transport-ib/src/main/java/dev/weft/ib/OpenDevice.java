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

/**
 * A device with its protection domain and address handles. Making a handle can block, so it happens off the worker,
 * and whoever is last, that thread or the worker, closes the device.
 */
final class OpenDevice implements AutoCloseable {
    final Device device;
    final ProtectionDomain domain;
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

    private synchronized void release() {
        if (--users == 0) {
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
