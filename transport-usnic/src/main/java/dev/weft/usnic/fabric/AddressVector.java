package dev.weft.usnic.fabric;

import static dev.weft.usnic.fabric.Abi.*;

import com.sun.jna.ptr.LongByReference;
import dev.weft.spi.TransportException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

/** Turns socket addresses into the handles that sends take. Worker's thread only; it never blocks. */
public final class AddressVector {
    private final Fid vector;
    private final String device;
    private final boolean isUsnic;
    private final Executor control;
    private volatile boolean abandoned;

    AddressVector(Fid vector, String device, boolean isUsnic, Executor control) {
        this.vector = vector;
        this.device = device;
        this.isUsnic = isUsnic;
        this.control = control;
    }

    /**
     * Starts to resolve {@code peer}. The future may be complete at once, or complete on another thread.
     *
     * @throws TransportException if the provider knows no route to it
     */
    public CompletableFuture<Long> insert(InetSocketAddress peer) throws IOException {
        String host = peer.getAddress().getHostAddress();
        if (isUsnic && !UsnicExtensions.hasRoute(vector, peer)) {
            throw new TransportException(
                    "the usnic provider finds no route from " + device + " to " + host,
                    "put both devices in one subnet, or add a route that leaves by this device's interface");
        }
        CompletableFuture<Long> result = new CompletableFuture<>();
        control.execute(() -> {
            LongByReference handle = new LongByReference();
            if (!abandoned
                    && vector.call(FID_AV__OPS, FI_OPS_AV__INSERT, Structs.socketAddress(peer), 1L, handle, 0L, null)
                            == 1) {
                result.complete(handle.getValue());
            } else {
                result.completeExceptionally(new TransportException(
                        device + " cannot resolve " + host, "check that the peer is up and answers ARP"));
            }
        });
        return result;
    }

    /** Gives a handle back. No send to it may be outstanding. */
    public void remove(long handle) {
        control.execute(() -> vector.call(FID_AV__OPS, FI_OPS_AV__REMOVE, new LongByReference(handle), 1L, 0L));
    }

    /** Fails the insertions that have not begun, so that closing does not wait for them. */
    void abandon() {
        abandoned = true;
    }
}
