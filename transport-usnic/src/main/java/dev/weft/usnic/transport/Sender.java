package dev.weft.usnic.transport;

import dev.weft.spi.DatagramLink;
import dev.weft.spi.PortContext;
import dev.weft.usnic.fabric.AddressVector;
import dev.weft.usnic.fabric.SendQueue;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The sending half of an endpoint. A packet goes to the provider as it is committed. It waits in its slot only if the
 * provider is busy or the peer's address is still being resolved.
 */
final class Sender implements SendQueue.Completions {
    /** Past this many, packets for an unresolved peer are dropped, so that it cannot take all the slots. */
    private static final int MAX_UNRESOLVED_PACKETS = 4;

    private final SendQueue queue;
    private final AddressVector addresses;
    private final PortContext worker;
    private final Map<UsnicAddress, Destination> destinations = new HashMap<>();
    private final @Nullable Destination[] owners;
    private final int[] lengths;
    private final int[] free;
    private final int[] waiting;
    private int freeCount;
    private int waitingCount;
    private int posted;
    private boolean stalled;
    private boolean closed;

    Sender(SendQueue queue, AddressVector addresses, PortContext worker) {
        this.queue = queue;
        this.addresses = addresses;
        this.worker = worker;
        freeCount = queue.slotCount();
        free = IntStream.range(0, freeCount).toArray();
        owners = new Destination[freeCount];
        lengths = new int[freeCount];
        waiting = new int[freeCount];
    }

    DatagramLink linkTo(UsnicAddress peer) throws IOException {
        requireOpen();
        Destination known = destinations.get(peer);
        if (known != null) {
            return new Link(known);
        }
        CompletableFuture<Long> handle = addresses.insert(peer.socketAddress());
        Destination destination = new Destination(peer);
        destinations.put(peer, destination);
        Link link = new Link(destination);
        destination.users++;
        Executor executor = handle.isDone() ? Runnable::run : worker::execute;
        handle.whenCompleteAsync((resolved, failure) -> onResolved(destination, resolved, failure), executor);
        return link;
    }

    /** Sends what has waited for room. Completions are collected only when {@code idle}, or when slots run out. */
    void progress(boolean idle) throws IOException {
        if (posted > 0 && (idle || stalled)) {
            queue.reap(this);
        }
        if (stalled) {
            sendWaiting();
        }
    }

    boolean isStalled() {
        return stalled;
    }

    void close() {
        closed = true;
    }

    @Override
    public void onSent(int slot, @Nullable IOException failure) {
        posted--;
        if (failure != null) {
            fail(owner(slot), failure);
        }
        recycle(slot);
    }

    private void onResolved(Destination destination, @Nullable Long resolved, @Nullable Throwable failure) {
        if (closed) {
            return;
        }
        if (resolved != null) {
            destination.handle = resolved;
            destination.isResolved = true;
        } else {
            fail(destination, failure instanceof IOException cause ? cause : new IOException(failure));
        }
        sendWaiting();
        release(destination);
    }

    private void sendWaiting() {
        stalled = false;
        int kept = 0;
        for (int i = 0; i < waitingCount; i++) {
            int slot = waiting[i];
            Destination destination = owner(slot);
            if (destination.failure != null) {
                recycle(slot);
            } else if (stalled || !destination.isResolved || !post(slot, destination)) {
                waiting[kept++] = slot;
            }
        }
        waitingCount = kept;
    }

    /** Returns false if the packet must wait for room. */
    private boolean post(int slot, Destination destination) {
        try {
            SendQueue.Outcome outcome = queue.post(slot, lengths[slot], destination.handle);
            if (outcome == SendQueue.Outcome.POSTED) {
                posted++;
                return true;
            }
            if (outcome == SendQueue.Outcome.BUSY) {
                stalled = true;
                return false;
            }
        } catch (IOException e) {
            fail(destination, e);
        }
        recycle(slot);
        return true;
    }

    /** Its links fail at their next use, and a new link starts afresh. */
    private void fail(Destination destination, IOException cause) {
        destination.failure = cause;
        destinations.remove(destination.address, destination);
    }

    private Destination owner(int slot) {
        return Objects.requireNonNull(owners[slot]);
    }

    private void recycle(int slot) {
        release(owner(slot));
        owners[slot] = null;
        free[freeCount++] = slot;
    }

    private void release(Destination destination) {
        if (--destination.users == 0) {
            destinations.remove(destination.address, destination);
            if (destination.isResolved) {
                addresses.remove(destination.handle);
            }
        }
    }

    private void requireOpen() throws IOException {
        if (closed) {
            throw new IOException("the usnic endpoint is closed");
        }
    }

    /** One entry of the address vector. Its users are its links, its packets and its unfinished insertion. */
    private static final class Destination {
        final UsnicAddress address;
        int users;
        int unresolvedPackets;
        long handle;
        boolean isResolved;

        @Nullable
        IOException failure;

        Destination(UsnicAddress address) {
            this.address = address;
        }
    }

    private final class Link implements DatagramLink {
        private final Destination destination;
        private boolean released;

        Link(Destination destination) {
            this.destination = destination;
            destination.users++;
        }

        @Override
        public @Nullable ByteBuffer claim() throws IOException {
            requireUsable();
            if (freeCount == 0 || stalled) {
                progress(true);
                if (freeCount == 0 || stalled) {
                    return null;
                }
            }
            return queue.lend(free[freeCount - 1]);
        }

        @Override
        public void commit(int length) throws IOException {
            requireUsable();
            if (!destination.isResolved
                    && (waitingCount >= free.length / 2 || ++destination.unresolvedPackets > MAX_UNRESOLVED_PACKETS)) {
                return;
            }
            int slot = free[--freeCount];
            owners[slot] = destination;
            lengths[slot] = length;
            destination.users++;
            if (!destination.isResolved || !post(slot, destination)) {
                waiting[waitingCount++] = slot;
            }
            requireUsable();
        }

        @Override
        public String remoteAddress() {
            return destination.address.toString();
        }

        @Override
        public String remoteHost() {
            return destination.address.ip().getHostAddress();
        }

        @Override
        public void close() {
            if (!released && !closed) {
                released = true;
                release(destination);
            }
        }

        private void requireUsable() throws IOException {
            requireOpen();
            if (released) {
                throw new IOException("the link to " + destination.address + " is closed");
            }
            if (destination.failure != null) {
                throw destination.failure;
            }
        }
    }
}
