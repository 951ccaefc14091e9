package dev.weft.core.session;

import dev.weft.core.memory.ReceiveBudget;
import dev.weft.core.session.InboundTransfer.Place;
import java.nio.ByteBuffer;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The large messages that a session's peer has announced and its application has not had, oldest first, and their memory. */
final class InboundTransfers {
    /** Bounds the work of looking through them. */
    private static final int MOST = 1024;

    private final Recycler<InboundTransfer> recycler;
    private final ReceiveBudget.Account account;
    private final long window;
    private @Nullable InboundTransfer first;
    private @Nullable InboundTransfer last;
    /** The oldest that is not kept, and so holds up the acknowledgement. */
    private @Nullable InboundTransfer open;

    private int count;
    private long parkedBytes;

    InboundTransfers(Recycler<InboundTransfer> recycler, ReceiveBudget.Account account, long window) {
        this.recycler = recycler;
        this.account = account;
        this.window = window;
    }

    @Nullable
    InboundTransfer first() {
        return first;
    }

    @Nullable
    InboundTransfer open() {
        return open;
    }

    /** Adds one, or returns false if there is no room even for that. */
    boolean tryAdd(long id, int size, int eager, long backlogEnd) {
        int overhead = first == null ? 0 : InboundTransfer.OVERHEAD;
        if (count == MOST || (overhead > 0 && !account.tryPark(overhead))) {
            return false;
        }
        InboundTransfer transfer = recycler.take();
        transfer.start(id, size, eager, backlogEnd);
        transfer.overhead = overhead;
        if (last == null) {
            first = transfer;
        } else {
            last.next = transfer;
        }
        last = transfer;
        open = open == null ? transfer : open;
        count++;
        return true;
    }

    /** Returns the one that still takes pieces of this round, if any. */
    @Nullable
    InboundTransfer find(long id, int round) {
        InboundTransfer transfer = open;
        while (transfer != null && transfer.id < id) {
            transfer = transfer.next;
        }
        return transfer != null && transfer.id == id && transfer.round == round ? transfer : null;
    }

    /** Claims memory for the message that is to be delivered next, or else defers it. */
    void claimFor(InboundTransfer transfer) {
        if (account.claim(transfer.footprint(), true)) {
            transfer.admit(Place.CLAIMED);
        } else {
            transfer.defer();
        }
    }

    void moveTo(InboundTransfer transfer, ByteBuffer room) {
        Place before = transfer.place;
        transfer.moveTo(room);
        refund(transfer, before);
        account.release();
        advanceOpen();
    }

    /**
     * Admits, in order, those whose turn has not come, so that a stream of them never waits a round trip.
     *
     * @param next the one that is to be delivered next, if the application is reading
     */
    void admitAhead(@Nullable InboundTransfer next) {
        for (InboundTransfer transfer = open; transfer != null; transfer = transfer.next) {
            if (transfer.place == Place.NONE) {
                boolean fits = parkedBytes + transfer.size <= window || (next != null && transfer == next.next);
                if (transfer == next
                        || !fits
                        || (transfer == first && account.hasClaim())
                        || !account.tryPark(transfer.footprint())) {
                    return;
                }
                parkedBytes += transfer.size;
                transfer.admit(Place.PARKED);
            }
        }
    }

    /** Says that one is complete. While the application is paused, it is kept only if it can be parked. */
    void onComplete(InboundTransfer transfer, boolean paused) {
        if (paused && transfer.place == Place.CLAIMED && transfer.size <= window && account.parkClaim()) {
            transfer.place = Place.PARKED;
            parkedBytes += transfer.size;
        }
        advanceOpen();
    }

    /** Takes the oldest out, for delivery; {@link #recycle} follows. */
    InboundTransfer removeFirst() {
        InboundTransfer transfer = Objects.requireNonNull(first);
        first = transfer.next;
        last = first == null ? null : last;
        open = open == transfer ? first : open;
        advanceOpen();
        count--;
        return transfer;
    }

    void recycle(InboundTransfer transfer) {
        transfer.bytes.release();
        refund(transfer, transfer.place);
        if (transfer.overhead > 0) {
            account.unpark(transfer.overhead);
        }
        transfer.next = null;
        recycler.give(transfer);
    }

    /** Frees the memory of the open one, which stays announced, and forgets all behind it. */
    void dropOpen(InboundTransfer transfer) {
        while (transfer.next != null) {
            InboundTransfer dropped = transfer.next;
            transfer.next = dropped.next;
            count--;
            recycle(dropped);
        }
        last = transfer;
        Place before = transfer.place;
        if (before != Place.APPLICATION) {
            transfer.defer();
            if (before == Place.PARKED) {
                refund(transfer, before);
            }
        }
    }

    void onNewLane() {
        for (InboundTransfer transfer = open; transfer != null; transfer = transfer.next) {
            transfer.startRound();
        }
    }

    boolean owesAdmits() {
        for (InboundTransfer transfer = open; transfer != null; transfer = transfer.next) {
            if (transfer.owesAdmit()) {
                return true;
            }
        }
        return false;
    }

    void writeAdmits(Lane lane) {
        for (InboundTransfer transfer = open; transfer != null && lane.isReady(); transfer = transfer.next) {
            if (transfer.owesAdmit(lane)) {
                transfer.writeAdmit(lane);
            }
        }
    }

    void discard() {
        while (first != null) {
            recycle(removeFirst());
        }
    }

    private void advanceOpen() {
        while (open != null && open.isKept()) {
            open = open.next;
        }
    }

    private void refund(InboundTransfer transfer, Place place) {
        if (place == Place.PARKED) {
            parkedBytes -= transfer.size;
            account.unpark(transfer.footprint());
        } else if (place == Place.CLAIMED) {
            account.release();
        }
    }
}
