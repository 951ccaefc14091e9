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
    private final Domain domain;
    private final boolean isUsnic;
    private final Executor control;

    AddressVector(Fid vector, Domain domain, boolean isUsnic) {
        this.vector = vector;
        this.domain = domain;
        this.isUsnic = isUsnic;
        control = isUsnic ? ControlThread::execute : Runnable::run;
    }

    /**
     * Starts to resolve {@code peer}. The future may be complete at once, or complete on another thread. It fails if
     * the provider knows no route to the peer or gets no answer.
     */
    public CompletableFuture<Long> insert(InetSocketAddress peer) {
        CompletableFuture<Long> handle = new CompletableFuture<>();
        control.execute(() -> {
            try {
                if (isUsnic) {
                    lookUp(peer, handle);
                } else {
                    finish(peer, true, handle);
                }
            } catch (IOException | RuntimeException e) {
                handle.completeExceptionally(e);
            }
        });
        return handle;
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The outcome goes to the handle.
    private void lookUp(InetSocketAddress peer, CompletableFuture<Long> handle) throws IOException {
        if (!UsnicExtensions.hasRoute(vector, peer)) {
            throw new TransportException(
                    "the usnic provider finds no route from " + domain.device + " to " + hostOf(peer),
                    "put both devices in one subnet, or add a route that leaves by this device's interface");
        }
        ArpLookup.start(domain, peer).thenAccept(answered -> finish(peer, answered, handle));
    }

    private void finish(InetSocketAddress peer, boolean answered, CompletableFuture<Long> handle) {
        LongByReference entry = new LongByReference();
        if (answered
                && vector.isOpen()
                && vector.call(FID_AV__OPS, FI_OPS_AV__INSERT, Structs.socketAddress(peer), 1L, entry, 0L, null) == 1) {
            handle.complete(entry.getValue());
        } else {
            handle.completeExceptionally(new TransportException(
                    domain.device + " cannot resolve " + hostOf(peer), "check that the peer is up and answers ARP"));
        }
    }

    /** Gives a handle back. No send to it may be outstanding. */
    public void remove(long handle) {
        control.execute(() -> vector.call(FID_AV__OPS, FI_OPS_AV__REMOVE, new LongByReference(handle), 1L, 0L));
    }

    private static String hostOf(InetSocketAddress peer) {
        return peer.getAddress().getHostAddress();
    }
}
