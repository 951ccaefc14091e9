package dev.weft.ib;

import dev.weft.verbs.AddressHandle;

/** A peer's datagram pair. Its address handle lives until its maker and every datagram under way have released it. */
final class Destination {
    final AddressHandle handle;
    final int queuePair;
    private final OpenDevice device;
    private final WireupQueue through;

    Destination(OpenDevice device, WireupQueue through, AddressHandle handle, int queuePair) {
        this.device = device;
        this.through = through;
        this.handle = handle;
        this.queuePair = queuePair;
        device.retainHandle(handle);
    }

    /** Sends a datagram, which may be lost. */
    void send(WireupMessage message) {
        through.send(this, message);
    }

    void retain() {
        device.retainHandle(handle);
    }

    void release() {
        device.releaseHandle(handle);
    }
}
