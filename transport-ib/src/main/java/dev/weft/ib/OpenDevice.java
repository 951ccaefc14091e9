package dev.weft.ib;

import dev.weft.verbs.AddressHandle;
import dev.weft.verbs.AddressVector;
import dev.weft.verbs.Device;
import dev.weft.verbs.ProtectionDomain;
import dev.weft.verbs.VerbsException;
import java.io.IOException;
import java.nio.channels.ClosedChannelException;
import java.util.HashSet;
import java.util.Set;

/**
 * A device with its protection domain and address handles. Making a handle can block, so it happens off the worker,
 * and whoever is last, that thread or the worker, closes the device.
 */
final class OpenDevice implements AutoCloseable {
    final Device device;
    final ProtectionDomain domain;
    private final Set<AddressHandle> handles = new HashSet<>();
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

    /** Any thread. */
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
                handles.add(handle);
            }
            return handle;
        } finally {
            release();
        }
    }

    synchronized void closeHandle(AddressHandle handle) {
        if (handles.remove(handle)) {
            Teardown.close(handle);
        }
    }

    private synchronized void release() {
        if (--users == 0) {
            handles.forEach(Teardown::close);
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
