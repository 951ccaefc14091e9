package dev.weft.usnic.fabric;

import static dev.weft.usnic.fabric.Abi.*;

import com.sun.jna.Memory;
import com.sun.jna.ptr.IntByReference;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/**
 * Has the {@code usnic} provider bring a peer into the kernel's ARP table in the background, after which an ordinary
 * insertion does not wait. Each look-up has an address vector to itself, because the provider's thread adds the answer
 * to the vector's list without a lock. {@link ControlThread} only.
 */
final class ArpLookup {
    private static final long SHORTEST_PAUSE_NANOS = TimeUnit.MICROSECONDS.toNanos(200);
    private static final long LONGEST_PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(50);

    /** The provider gives up after three seconds, unless its thread has ended, as it does when a signal wakes it. */
    private static final long PATIENCE_NANOS = TimeUnit.SECONDS.toNanos(10);

    /** The provider's thread still uses the vector and the domain after its report, and cannot be asked how long. */
    private static final long LINGER_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    /** Look-ups that never ended. The provider may yet write to their memory. */
    private static final List<ArpLookup> STUCK = new ArrayList<>();

    private static final int EVENTS = 2;

    private final CompletableFuture<Boolean> answered = new CompletableFuture<>();
    private final Memory handle = new Memory(Long.BYTES);
    private final Memory event = Structs.zeroed();
    private final long start = System.nanoTime();
    private final Domain domain;
    private final Fid events;
    private final Fid vector;

    private ArpLookup(Domain domain) throws IOException {
        this.domain = domain;
        try (Memory attributes = Structs.zeroed()) {
            attributes.setLong(FI_EQ_ATTR__SIZE, EVENTS);
            attributes.setInt(FI_EQ_ATTR__WAIT_OBJ, FI_WAIT_NONE);
            events = domain.fabric.open("fi_eq_open", FID_FABRIC__OPS, FI_OPS_FABRIC__EQ_OPEN, attributes);
        }
        try {
            vector = domain.openVector(FI_EVENT);
        } catch (IOException e) {
            events.close();
            throw e;
        }
        domain.retain();
    }

    /** Returns whether the peer, or the router on the way to it, has answered. It completes on the control thread. */
    static CompletableFuture<Boolean> start(Domain domain, InetSocketAddress peer) throws IOException {
        ArpLookup lookup = new ArpLookup(domain);
        try {
            lookup.vector.bind(lookup.events, 0);
            int result = lookup.vector.call(
                    FID_AV__OPS, FI_OPS_AV__INSERT, Structs.socketAddress(peer), 1L, lookup.handle, 0L, null);
            lookup.vector.library().check(result, "fi_av_insert");
        } catch (IOException e) {
            lookup.close();
            throw e;
        }
        lookup.poll();
        return lookup.answered;
    }

    private void poll() {
        int result = read();
        if (result == -FI_EAVAIL) {
            // The completion follows the error, and counts no success.
            event.clear();
            events.call(FID_EQ__OPS, FI_OPS_EQ__READERR, event, 0L);
            result = read();
        }
        long waited = System.nanoTime() - start;
        if (result > 0) {
            ControlThread.executeAfter(LINGER_NANOS, this::close);
            answered.complete(event.getLong(FI_EQ_ENTRY__DATA) == 1);
        } else if (waited < PATIENCE_NANOS) {
            ControlThread.executeAfter(Math.min(SHORTEST_PAUSE_NANOS + waited / 4, LONGEST_PAUSE_NANOS), this::poll);
        } else {
            STUCK.add(this);
            answered.complete(false);
        }
    }

    private int read() {
        return events.call(FID_EQ__OPS, FI_OPS_EQ__READ, new IntByReference(), event, event.size(), 0L);
    }

    private void close() {
        vector.close();
        events.close();
        domain.release();
        handle.close();
        event.close();
    }
}
