package dev.weft.core.session;

import dev.weft.WeftException;
import dev.weft.core.memory.MemoryBudget;
import dev.weft.core.memory.Retention;
import dev.weft.core.memory.SendBudget;
import dev.weft.core.wire.Frame;
import dev.weft.core.wire.FrameHeader;
import dev.weft.core.wire.OperationRecords;
import dev.weft.core.wire.Resume;
import dev.weft.core.wire.Terms;
import java.net.ProtocolException;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Both directions of a session's messages and operations. It joins them where they meet, in the header that every frame has. */
final class DataPlane implements Receiver.OperationInput {
    /** A peer that has been silent for this long no longer counts as reading. */
    private static final long SILENT_NANOS = TimeUnit.SECONDS.toNanos(1);
    /** Under pressure, a connection's share of memory is what its lane delivers in this part of a second. */
    private static final int KEPT_PER_SECOND = 200;

    private final WorkerContext worker;
    private final SessionStats stats;
    private final Lanes lanes;
    private final Callbacks callbacks;
    private final SessionHooks session;
    private final SendBuffer buffer;
    private final OutboundTransfers transfers;
    private final PieceWriter pieces;
    private final Transmitter transmitter;
    private final DeliveryGate gate;
    private final Retention retention;
    private final MessageView view;
    final MessageSizes sizes;
    final Sender sender;
    final Receiver receiver;
    final FileLeases leases;
    /** Made when first needed, which keeps idle connections small. */
    private volatile @Nullable Operations operations;

    // What operations that are made late must know; under the lock.
    private boolean isOutputOver;
    private boolean isDiscarded;
    /** Whether the peer has taken bytes since {@link #markDrain}. */
    private boolean hasDrainedSome;

    private long storedAtMark;
    /** What the unacknowledged sends fail with, once no file is lent. */
    private @Nullable WeftException outputFailure;

    DataPlane(
            WorkerContext worker,
            Terms peer,
            SessionStats stats,
            Lanes lanes,
            Callbacks callbacks,
            SessionHooks session) {
        MemoryBudget memory = worker.node().memory();
        MutableCounters counters = stats.counters;
        Runnable wake = session::wake;
        this.worker = worker;
        this.stats = stats;
        this.lanes = lanes;
        this.callbacks = callbacks;
        this.session = session;
        sizes = new MessageSizes(worker.limits().maxMessageSize(), peer.maxMessageSize());
        buffer = new SendBuffer(memory.pool(), wake);
        transfers = new OutboundTransfers(
                worker.outboundTransfers(), worker.limits().sendBuffer());
        long peersTimeout = TimeUnit.MILLISECONDS.toNanos(peer.peerTimeoutMillis());
        leases = new FileLeases(worker.loop(), Math.min(worker.limits().peerTimeout(), peersTimeout), wake);
        pieces = new PieceWriter(transfers, lanes, counters, worker.loop().clock(), leases);
        transmitter = new Transmitter(buffer, transfers, pieces);
        SendBudget.Share share = memory.sending().newShare(wake);
        retention = new Retention(memory.receiving(), wake);
        view = new MessageView(worker.loop(), retention);
        gate = new DeliveryGate(share, retention, counters);
        sender = new Sender(worker, buffer, transfers, share, gate, counters, wake);
        receiver = new Receiver(worker, counters, callbacks, gate, view, this, wake);
    }

    /** Any thread. */
    Operations operations() {
        Operations made = operations;
        return made != null ? made : makeOperations();
    }

    @Override
    public void onRecord(MessageView record, boolean isPrompt) {
        operations().onRecord(record, isPrompt);
    }

    @Override
    public boolean awaitsAnswers() {
        Operations active = operations;
        return active != null && active.awaitsAnswers();
    }

    @Override
    public boolean onHeldRecord(MessageView record) {
        return operations().onHeldRecord(record);
    }

    @Override
    public boolean hasCompleteRequest() {
        Operations active = operations;
        return active != null && active.hasCompleteRequest();
    }

    @Override
    public void deliverRequest() {
        operations().deliverRequest();
    }

    boolean isAllAcknowledged() {
        return buffer.buffered() == 0 && transfers.isEmpty();
    }

    /** Returns whether nothing more will be sent, and the peer holds all that was. */
    boolean isOutputDone(boolean hasPeerEnded) {
        if (!sender.isExhausted()) {
            return false;
        }
        Operations active;
        synchronized (this) {
            active = operations;
            isOutputOver = active == null;
        }
        return (active == null || active.finish(hasPeerEnded)) && isAllAcknowledged();
    }

    /** Returns whether the peer should be sending the rest of something, or the acknowledgement of it. */
    boolean awaitsPeer() {
        Operations active = operations;
        return receiver.isMidMessage()
                || !isAllAcknowledged()
                || (active != null
                        && (active.settlement.awaitsPeer()
                                || !active.inbound.isEmpty()
                                || active.outbound.count() > 0
                                || active.direct.isBorrowing()));
    }

    /** Returns a number that rises with all that is taken in. */
    long stored() {
        return receiver.stored() + storedOfPayloads();
    }

    /** Says that the application has called {@code close}, after which nothing is held back from it. */
    void onClosing() {
        gate.ignoreRetention();
    }

    void markDrain() {
        hasDrainedSome = false;
        storedAtMark = movedByOperations();
    }

    /** Returns whether what a close waits for has moved, in either direction. */
    boolean hasDrainedSome() {
        return hasDrainedSome || movedByOperations() != storedAtMark;
    }

    /** Says what a close is waiting for. */
    String describeUndrained() {
        Operations active = operations;
        int unanswered = active == null ? 0 : active.unanswered();
        return sender.buffered() + " bytes are unacknowledged"
                + (unanswered == 0 ? "" : ", and calls or remote accesses are unanswered: " + unanswered);
    }

    /** Returns whether a link could be reading a buffer of the application's. */
    boolean holdsBorrowed() {
        Operations active = operations;
        return transfers.holdsBorrowed()
                || (active != null && (active.outbound.holdsBorrowed() || active.direct.isBorrowing()));
    }

    /** Returns whether the peer could yet deliver what a file holds. If so, the session is woken when that ends. */
    boolean lendsFile() {
        return transfers.holdsFile() && leases.isLending();
    }

    /** Returns whether a sender or a message waits for the node's memory, which goes only to peers that answer. */
    boolean waitsForMemory() {
        Operations active = operations;
        return sender.waitsForMemory() || receiver.isWaitingForMemory() || (active != null && active.waitsForMemory());
    }

    /** Takes the figures of a peer's header, and returns whether they leave work for the session's service. */
    boolean onHeader(Lane lane, FrameHeader header) throws ProtocolException {
        long inFlight = lane.meter.inFlight();
        lane.onHeader(header.seen);
        boolean hasSeenMore = lane.meter.inFlight() < inFlight;
        boolean isReading = !header.has(Frame.PAUSED);
        boolean acknowledges = transmitter.onHeader(lane, header.acknowledged, header.limit);
        hasDrainedSome |= acknowledges || (hasSeenMore && isReading);
        boolean hasWork = sender.setPeerReading(isReading) || (hasSeenMore && pieces.isPaced());
        Operations active = operations;
        if (active != null) {
            active.setPeerReading(isReading);
            hasWork |= active.inbound.wake() || active.outbound.hasEnding();
        }
        return receiver.wake() || acknowledges || hasWork || transmitter.hasUnsent();
    }

    /** Takes the header of a piece, and returns where its transfer is. */
    PieceSink onPiece(FrameHeader piece) {
        stats.counters.pieceBytes += piece.length;
        return piece.transfer < OperationRecords.FIRST_TRANSFER ? receiver : operations().inbound;
    }

    /** Delivers what can be, which runs the application's code. */
    void deliver() {
        failOutput();
        if (sender.queue().isClosed()) {
            gate.remove();
        }
        receiver.serve();
        if (lanes.rails() != null) {
            completeSends();
        }
        Operations active = operations;
        if (active != null) {
            active.inbound.serve(receiver.isHolding());
            active.outbound.releaseEnded();
            active.direct.serve(receiver);
        }
    }

    /** Says that the peer's stream has been delivered to its end. */
    void onEndOfInput() {
        Operations active = operations;
        if (active != null) {
            active.onEndOfInput();
        }
    }

    /** Completes the futures of what has been acknowledged, which runs the application's code. */
    void completeSends() {
        buffer.awaited.complete(transfers.acknowledge(buffer.acknowledged()));
    }

    void onAdmit(FrameHeader admit) throws ProtocolException {
        if (admit.transfer < OperationRecords.FIRST_TRANSFER) {
            transfers.onAdmit(admit, transmitter.sent());
        } else {
            operations().outbound.onAdmit(admit);
        }
    }

    void onRewind(long offset, long limit) throws ProtocolException {
        transmitter.rewind(offset, limit);
        Operations active = operations;
        if (active != null) {
            active.outbound.rewind(offset, false);
        }
    }

    void onRewound() throws ProtocolException {
        receiver.onRewound();
        // A piece that is still on a rail could pass for one of a transfer that is now announced again.
        Rails rails = lanes.rails();
        if (rails != null) {
            rails.dropAll();
        }
    }

    void onDrop(long rail) {
        lanes.openRails().onDropped(rail);
    }

    void onBeat(long number) {
        Rails rails = lanes.rails();
        if (rails != null) {
            rails.onBeat(Objects.requireNonNull(lanes.current()), number, 0);
        }
    }

    void onNewLane() {
        receiver.onNewLane();
        Operations active = operations;
        if (active != null) {
            active.onNewLane();
        }
    }

    /** Says that the session has no more dealings with the peer, though its last link may stay open a little longer. */
    void onRetired() {
        Operations active = operations;
        if (active != null) {
            active.directLanes.leave();
        }
    }

    /** Says that the peer's end has arrived, though perhaps not all before it has been delivered. */
    void onPeerEnded() {
        Operations active = operations;
        if (active != null) {
            active.direct.onPeerEnded();
        }
    }

    /** Takes what the peer says as a lane is attached. */
    void resume(Lane lane, long acknowledged, long limit, long offset) throws ProtocolException {
        transmitter.resume(lane, acknowledged, limit, offset);
        receiver.wake();
        lane.onAttached();
        Operations active = operations;
        if (active != null) {
            active.outbound.rewind(offset, true);
        }
    }

    /** Tells the dialler that a lane is attached, and where to go on. */
    void confirmLane(Lane lane) {
        advertise(lane, 0);
        lane.writeControl(Frame.ATTACHED, new Resume(receiver.arrived()).encode());
        flush(lane);
    }

    /** Writes all that is due and that the peer and the link allow; {@code flags} go on every frame. */
    void transmit(Lane lane, int flags) {
        advertise(lane, flags);
        Operations active = operations;
        Rails rails = lanes.rails();
        try {
            if (rails != null) {
                rails.resume();
            }
            lane.resume();
            if (active != null) {
                active.directLanes.writeNotes();
            }
            if (rails != null && lane.isReady() && rails.writeNews()) {
                startRounds(active);
            }
            if (lane.isReady()) {
                leases.write(lane);
                receiver.writeRequests(lane);
            }
            if (active != null) {
                active.inbound.writeRequests(lane);
                active.outbound.writeQueries(lane);
                active.settlement.write(lane);
            }
            transmitter.transmit(lane, active == null ? null : active.outbound, sender.ackInterval());
        } finally {
            flush(lane);
        }
        if (rails != null) {
            rails.flush();
        }
    }

    /** Writes a frame without a body. Only while no other is half written. */
    void signal(Lane lane, int type, int flags) {
        advertise(lane, 0);
        lane.writeControl(type, flags);
        flush(lane);
    }

    /** Returns whether it needs another tick. */
    boolean tick(@Nullable Lane lane, long silenceNanos) {
        if (silenceNanos >= SILENT_NANOS) {
            onIdle();
        }
        long kept = lane == null ? 0 : lane.meter.bytesPerSecond() / KEPT_PER_SECOND;
        long roundTrip = lane == null ? 0 : lane.meter.roundTripNanos();
        boolean isBusy = sender.tick(kept);
        isBusy |= receiver.tick(silenceNanos, roundTrip);
        Operations active = operations;
        if (active != null) {
            isBusy |= active.tick(kept, silenceNanos, roundTrip);
        }
        return isBusy || gate.isHolding();
    }

    /** Says that there will be no ticks for a while, so that nothing would notice the peer's silence. */
    void onIdle() {
        sender.setPeerReading(false);
        Operations active = operations;
        if (active != null) {
            active.setPeerReading(false);
        }
    }

    /** Gives up sending, and leaves what has arrived to be delivered. */
    void discardOutput(WeftException failure) {
        operations().stopAnswering();
        sender.queue().seal();
        outputFailure = failure;
        failOutput();
    }

    /** Frees everything, and fails the futures of what was not acknowledged. It can be called again if it throws. */
    void discard(@Nullable WeftException failure) {
        receiver.discard();
        retention.close();
        Operations active;
        synchronized (this) {
            isDiscarded = true;
            active = operations;
        }
        if (active != null) {
            // The future of a failed send may answer a call, into a buffer that has been freed by then.
            active.stopAnswering();
        }
        sender.discard(failure);
        if (active != null) {
            active.discard(session.whyClosed());
        }
    }

    private void failOutput() {
        WeftException failure = outputFailure;
        if (failure != null && !lendsFile()) {
            sender.discard(failure);
            outputFailure = null;
        }
    }

    private synchronized Operations makeOperations() {
        Operations made = operations;
        if (made == null) {
            made = new Operations(worker, stats, lanes, sizes, sender, gate, callbacks, view, session);
            if (isOutputOver) {
                made.stopAnswering();
            }
            if (isDiscarded) {
                made.regions.discard();
            }
            operations = made;
        }
        return made;
    }

    private long storedOfPayloads() {
        Operations active = operations;
        return active == null ? 0 : active.inbound.stored();
    }

    private long movedByOperations() {
        Operations active = operations;
        return active == null ? 0 : active.inbound.stored() + active.direct.moved();
    }

    private void startRounds(@Nullable Operations active) {
        receiver.startRounds();
        if (active != null) {
            active.inbound.startRounds();
        }
    }

    private void advertise(Lane lane, int flags) {
        lane.advertise(receiver.acknowledged(), receiver.limit(), flags | (receiver.isHolding() ? Frame.PAUSED : 0));
    }

    private void flush(Lane lane) {
        lane.flush();
        if (lane.takeAnnounced()) {
            receiver.onAnnounced();
        }
    }
}
