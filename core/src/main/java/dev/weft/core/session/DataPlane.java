package dev.weft.core.session;

import dev.weft.WeftException;
import dev.weft.core.memory.SendBudget;
import dev.weft.core.wire.Frame;
import dev.weft.core.wire.FrameHeader;
import dev.weft.core.wire.Resume;
import java.net.ProtocolException;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Both directions of a session's messages. It joins them where they meet, in the header that every frame has. */
final class DataPlane {
    /** A peer that has been silent for this long no longer counts as reading. */
    private static final long SILENT_NANOS = TimeUnit.SECONDS.toNanos(1);
    /** Under pressure, a connection's share of memory is what its lane delivers in this part of a second. */
    private static final int KEPT_PER_SECOND = 200;

    private final SendBuffer buffer;
    private final OutboundTransfers transfers;
    private final Transmitter transmitter;
    private final DeliveryGate gate;
    final Sender sender;
    final Receiver receiver;
    /** Whether the peer has taken bytes since {@link #markDrain}. */
    private boolean hasDrainedSome;

    /** Makes it; {@code wake} may run on any thread, and should lead to the session's service. */
    DataPlane(WorkerContext worker, MutableCounters counters, Callbacks callbacks, Runnable wake) {
        buffer = new SendBuffer(worker.node().memory().pool());
        transfers = new OutboundTransfers(
                worker.outboundTransfers(), worker.limits().sendBuffer());
        transmitter = new Transmitter(buffer, transfers);
        SendBudget.Share share = worker.node().memory().sending().newShare(wake);
        gate = new DeliveryGate(share, counters);
        sender = new Sender(worker, buffer, transfers, share, gate, counters, wake);
        receiver = new Receiver(worker, counters, callbacks, gate, wake);
    }

    boolean isAllAcknowledged() {
        return buffer.buffered() == 0;
    }

    void markDrain() {
        hasDrainedSome = false;
    }

    boolean hasDrainedSome() {
        return hasDrainedSome;
    }

    /** Returns whether a link could be reading a buffer of the application's. */
    boolean holdsBorrowed() {
        return transfers.holdsBorrowed();
    }

    /** Returns whether a sender or a message waits for the node's memory, which goes only to peers that answer. */
    boolean waitsForMemory() {
        return sender.waitsForMemory() || receiver.isWaitingForMemory();
    }

    /** Takes the figures of a peer's header, and returns whether they leave work for the session's service. */
    boolean onHeader(Lane lane, FrameHeader header) throws ProtocolException {
        long inFlight = lane.meter.inFlight();
        lane.meter.onSeen(header.seen);
        boolean acknowledges = transmitter.onHeader(lane, header.acknowledged, header.limit);
        hasDrainedSome |= acknowledges || (lane.meter.inFlight() < inFlight && !header.has(Frame.PAUSED));
        boolean freesSender = sender.setPeerReading(!header.has(Frame.PAUSED));
        return receiver.wake() || acknowledges || freesSender || transmitter.hasUnsent();
    }

    /** Delivers what can be, which runs the application's code. */
    void deliver() {
        if (sender.queue().isClosed()) {
            gate.remove();
        }
        receiver.serve();
    }

    /** Completes the futures of what has been acknowledged, which runs the application's code. */
    void completeSends() {
        buffer.completeAcknowledged();
    }

    void onAdmit(FrameHeader admit) throws ProtocolException {
        transfers.onAdmit(admit, transmitter.sent());
    }

    void onRewind(long offset, long limit) throws ProtocolException {
        transmitter.rewind(offset, limit);
    }

    /** Takes what the peer says as a lane is attached. */
    void resume(Lane lane, long acknowledged, long limit, long offset) throws ProtocolException {
        transmitter.resume(lane, acknowledged, limit, offset);
        receiver.wake();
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
        try {
            lane.resume();
            if (lane.isReady()) {
                receiver.writeRequests(lane);
            }
            transmitter.transmit(lane, sender.ackInterval());
        } finally {
            flush(lane);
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
            sender.setPeerReading(false);
        }
        boolean sending = sender.tick(lane == null ? 0 : lane.meter.bytesPerSecond() / KEPT_PER_SECOND);
        return receiver.tick(silenceNanos, lane == null ? 0 : lane.meter.roundTripNanos())
                || sending
                || gate.isHolding();
    }

    /** Says that there will be no ticks for a while, so that nothing would notice the peer's silence. */
    void onIdle() {
        sender.setPeerReading(false);
    }

    /** Frees everything, and fails the futures of what was not acknowledged. It can be called again if it throws. */
    void discard(@Nullable WeftException failure) {
        receiver.discard();
        sender.discard(failure);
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
