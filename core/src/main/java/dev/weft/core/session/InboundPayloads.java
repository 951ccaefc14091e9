package dev.weft.core.session;

import dev.weft.core.memory.MemoryBudget;
import dev.weft.core.memory.ReceiveBudget;
import dev.weft.core.session.InboundTransfer.Place;
import dev.weft.core.wire.Frame;
import dev.weft.core.wire.OperationRecords;
import dev.weft.core.wire.Subject;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The transfers of a session's operations that are being received, and their memory. The peer keeps each until it hears
 * {@code DONE}, so until then its bytes can be dropped and asked for again.
 */
final class InboundPayloads implements PieceSink {
    /** So many claim pooled memory at a time, and beyond that only ever smaller ones. */
    static final int CLAIMS = 8;

    private final Map<Long, InboundPayload> open = new LinkedHashMap<>();
    private final Set<InboundPayload> unplaced = new LinkedHashSet<>();
    private final List<InboundPayload> claiming = new ArrayList<>();
    private final Set<InboundPayload> changed = new LinkedHashSet<>();
    private final ArrayDeque<InboundPayload> completeRequests = new ArrayDeque<>();
    private final Set<Long> donesOwed = new LinkedHashSet<>();
    private final MemoryBudget memory;
    private final Eviction eviction;
    private final Runnable wake;
    private long nextId = OperationRecords.FIRST_TRANSFER;
    private long stored;
    private @Nullable InboundPayload lastFound;
    private boolean isHolding;
    /** Something has happened after which another one may get a claim. */
    private boolean mayClaimMore;
    /** It has given up memory because the peer stalled, and takes none until the peer is heard again. */
    private boolean isDormant;

    InboundPayloads(WorkerContext worker, Runnable wake) {
        this.memory = worker.node().memory();
        this.eviction = new Eviction(worker.loop().clock(), worker.limits().peerTimeout());
        this.wake = wake;
    }

    boolean isEmpty() {
        return open.isEmpty();
    }

    /** Returns how many bytes have ever been taken in. */
    long stored() {
        return stored;
    }

    boolean isWaitingForMemory() {
        return isDormant || claiming.stream().anyMatch(InboundPayloads::isWaiting);
    }

    /** Starts one that goes to pooled memory. */
    InboundPayload addPooled(Announcement announced, boolean isRequest, Runnable onComplete) {
        InboundPayload payload = add(announced, isRequest, onComplete);
        unplaced.add(payload);
        mayClaimMore = true;
        serve(isHolding);
        return payload;
    }

    /** Starts one that goes to the application's memory. */
    InboundPayload addPlaced(Announcement announced, ByteBuffer[] place, Runnable onComplete) {
        InboundPayload payload = add(announced, false, onComplete);
        payload.transfer.place(place);
        return payload;
    }

    /** Tells the peer that one is not wanted at all. */
    void refuse(Announcement announced) {
        count(announced);
        donesOwed.add(announced.id());
        wake.run();
    }

    /** Frees one, complete or not, and tells the peer. */
    void remove(InboundPayload payload) {
        if (open.remove(payload.transfer.id, payload)) {
            lastFound = null;
            unplaced.remove(payload);
            changed.remove(payload);
            payload.transfer.bytes.release();
            giveUpClaim(payload);
            donesOwed.add(payload.transfer.id);
            eviction.onDelivered();
            wake.run();
        }
    }

    boolean hasCompleteRequest() {
        return !completeRequests.isEmpty();
    }

    void deliverRequest() {
        completeRequests.remove().onComplete.run();
    }

    @Override
    public @Nullable InboundTransfer find(long id, int round) {
        if (lastFound == null || lastFound.transfer.id != id) {
            lastFound = open.get(id);
        }
        return lastFound != null && lastFound.transfer.round == round ? lastFound.transfer : null;
    }

    @Override
    public int largest() {
        return Integer.MAX_VALUE;
    }

    @Override
    public void onUnplaced(InboundTransfer transfer) {
        transfer.defer();
        changed.add(payloadOf(transfer));
        wake.run();
    }

    @Override
    public void onStored(InboundTransfer transfer, int count) {
        stored += count;
        if (transfer.isComplete()) {
            InboundPayload payload = payloadOf(transfer);
            if (payload.isRequest) {
                completeRequests.add(payload);
                wake.run();
            } else {
                payload.onComplete.run();
            }
        }
    }

    void onQuery(long id) {
        if (id < nextId && !open.containsKey(id) && donesOwed.size() < Operations.MOST_TRANSFERS) {
            donesOwed.add(id);
        }
    }

    /** Says that the peer has been heard, and returns whether that calls for {@link #serve}. */
    boolean wake() {
        boolean was = isDormant;
        isDormant = false;
        return was;
    }

    /** Finds memory for those that lack it. While {@code holding}, the application takes no requests. */
    void serve(boolean holding) {
        if (holding != isHolding) {
            isHolding = holding;
            mayClaimMore = true;
            eviction.onPaused();
        }
        if (mayClaimMore && !isDormant) {
            mayClaimMore = false;
            startClaims();
        }
        for (int i = 0; i < claiming.size(); i++) {
            InboundPayload payload = claiming.get(i);
            InboundTransfer transfer = payload.transfer;
            if (transfer.place == Place.NONE && accountOf(payload).claim(transfer.footprint(), true)) {
                transfer.admit(Place.CLAIMED);
                changed.add(payload);
            }
        }
    }

    /** Asks anew for all that is missing, since pieces may have been lost. */
    void startRounds() {
        for (InboundPayload payload : open.values()) {
            payload.transfer.startRound();
            changed.add(payload);
        }
    }

    void writeRequests(Lane lane) {
        if (!donesOwed.isEmpty()) {
            for (Iterator<Long> ids = donesOwed.iterator(); ids.hasNext() && lane.isReady(); ids.remove()) {
                lane.writeControl(Frame.DONE, new Subject(ids.next()).encode());
            }
        }
        if (!changed.isEmpty()) {
            for (Iterator<InboundPayload> all = changed.iterator(); all.hasNext() && lane.isReady(); all.remove()) {
                InboundTransfer transfer = all.next().transfer;
                if (transfer.owesAdmit(lane)) {
                    transfer.writeAdmit(lane);
                }
            }
        }
    }

    /** Returns whether the peer has ignored so much that it should not be listened to. */
    boolean isSwamped() {
        return donesOwed.size() > 2 * Operations.MOST_TRANSFERS;
    }

    /** Gives way if others wait for memory that is not being used here. Returns whether it needs another tick. */
    boolean tick(long silenceNanos, long roundTripNanos) {
        if (claiming.isEmpty()) {
            eviction.onSettled();
            return false;
        }
        boolean awaitsBytes =
                claiming.stream().anyMatch(payload -> !isWaiting(payload) && !payload.transfer.isComplete());
        boolean stalled = awaitsBytes
                ? eviction.isStalled(stored, roundTripNanos)
                : eviction.isSilent(silenceNanos, roundTripNanos);
        if (accountOf(claiming.get(0)).isContended()) {
            if (stalled) {
                List.copyOf(claiming).forEach(this::evict);
                eviction.onEvicted();
                isDormant = true;
            } else if (isHolding && eviction.isLongPaused()) {
                claiming.stream().filter(payload -> payload.isRequest).toList().forEach(this::evict);
            }
        }
        return true;
    }

    /** Frees everything. It can be called again. */
    void discard() {
        List.copyOf(open.values()).forEach(this::remove);
    }

    private InboundPayload add(Announcement announced, boolean isRequest, Runnable onComplete) {
        count(announced);
        InboundTransfer transfer = new InboundTransfer(memory.pool());
        transfer.start(announced.id(), announced.size(), announced.eager(), 0);
        if (!announced.isPrompt()) {
            // The eager part came while nobody knew what it was.
            transfer.startRound();
        }
        InboundPayload payload = new InboundPayload(transfer, isRequest, onComplete);
        open.put(transfer.id, payload);
        changed.add(payload);
        wake.run();
        return payload;
    }

    private void count(Announcement announced) {
        if (announced.id() != nextId++) {
            throw Faults.protocol("the peer announced a transfer out of order");
        }
    }

    private void startClaims() {
        int smallest = Integer.MAX_VALUE;
        int count = 0;
        for (InboundPayload payload : claiming) {
            // Requests that cannot be delivered must not keep replies out.
            if (!(isHolding && payload.isRequest)) {
                count++;
                smallest = Math.min(smallest, payload.transfer.size);
            }
        }
        for (Iterator<InboundPayload> all = unplaced.iterator(); all.hasNext(); ) {
            InboundPayload payload = all.next();
            int size = payload.transfer.size;
            if (!(isHolding && payload.isRequest) && (count < CLAIMS || size <= smallest / 2)) {
                all.remove();
                payload.account = memory.receiving().newAccount(wake);
                claiming.add(payload);
                count++;
                smallest = Math.min(smallest, size);
            }
        }
    }

    private void evict(InboundPayload payload) {
        payload.transfer.defer();
        giveUpClaim(payload);
        unplaced.add(payload);
        changed.add(payload);
    }

    private void giveUpClaim(InboundPayload payload) {
        if (payload.account != null) {
            payload.account.release();
            payload.account = null;
            claiming.remove(payload);
            completeRequests.remove(payload);
            mayClaimMore = true;
        }
    }

    private InboundPayload payloadOf(InboundTransfer transfer) {
        return Objects.requireNonNull(open.get(transfer.id));
    }

    private static boolean isWaiting(InboundPayload payload) {
        return payload.transfer.place == Place.NONE;
    }

    private static ReceiveBudget.Account accountOf(InboundPayload payload) {
        return Objects.requireNonNull(payload.account);
    }
}
