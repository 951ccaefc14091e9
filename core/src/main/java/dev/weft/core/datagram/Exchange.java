package dev.weft.core.datagram;

import dev.weft.spi.DatagramLink;
import java.io.IOException;
import java.nio.ByteBuffer;

/**
 * The packets of one link: it fills in their headers, and decides when to send, repeat, acknowledge and probe. {@link
 * ReliableLink} adds the life cycle and the handler.
 */
final class Exchange {
    private static final int PACKETS_PER_ACK = 16;
    private static final int LONG_SILENCE_TIMEOUTS = RoundTrip.PROMPT_TIMEOUTS + 6;
    private static final long LOSSY_NANOS = 1_000_000_000;
    private static final long MIN_STALL_NANOS = 10_000;
    private static final long MAX_STALL_NANOS = 5_000_000;

    private final Multiplexer multiplexer;
    private final DatagramLink wire;
    private final RoundTrip roundTrip = new RoundTrip();
    private final int firstSequence;
    private SendWindow outgoing;
    private ReceiveWindow incoming;
    private long peerId;
    private int checksumFlag = Packet.CHECKSUMMED;

    private int echo;
    private boolean isEchoNew;
    private int unacknowledged;
    private long ackAt = Scheduler.NEVER;

    private long askedAt;
    private boolean askedPromptly;
    private int timeouts;
    private boolean hasJustQueried;
    private long lossyUntil;
    private long stallNanos;
    private long stalledAt;
    private long retransmits;

    Exchange(Multiplexer multiplexer, DatagramLink wire, int firstSequence) {
        this.multiplexer = multiplexer;
        this.wire = wire;
        this.firstSequence = firstSequence;
        this.outgoing = new SendWindow(multiplexer.pool(), roundTrip, Packet.MIN_SIZE, firstSequence);
        this.incoming = new ReceiveWindow(multiplexer.pool(), Packet.MIN_SIZE, 0);
    }

    /** Sizes the windows for what both ends can carry. */
    void meet(LinkParameters peer, int peerSequence) {
        peerId = peer.connection();
        boolean checksummed = peer.wantsChecksum() || multiplexer.wantsChecksum();
        checksumFlag = checksummed ? Packet.CHECKSUMMED : 0;
        int payloadSize = Math.min(peer.maxSize(), multiplexer.maxSize())
                - Packet.HEADER_SIZE
                - (checksummed ? Packet.CHECKSUM_SIZE : 0);
        outgoing = new SendWindow(multiplexer.pool(), roundTrip, payloadSize, firstSequence);
        incoming = new ReceiveWindow(multiplexer.pool(), payloadSize, peerSequence);
        timeouts = 0;
    }

    SendWindow outgoing() {
        return outgoing;
    }

    ReceiveWindow incoming() {
        return incoming;
    }

    long peerId() {
        return peerId;
    }

    long retransmits() {
        return retransmits;
    }

    /** Notes a packet that needs an answer. One that is not {@code urgent} waits briefly for data to ride on. */
    void oweAck(Packet packet, boolean urgent, long now) {
        noteStamp(packet);
        if (urgent || ++unacknowledged >= PACKETS_PER_ACK) {
            ackAt = 0;
        } else if (ackAt == Scheduler.NEVER) {
            ackAt = now + RoundTrip.ACK_DELAY_NANOS;
        }
    }

    void noteStamp(Packet packet) {
        echo = packet.stamp;
        isEchoNew = true;
    }

    void measure(Packet packet, long now) {
        if (packet.has(Packet.FIRST_ECHO)) {
            roundTrip.measure(roundTrip.expand(packet.echo), now);
        }
    }

    /** Takes what a data or acknowledgement packet says of the packets sent to its sender. */
    void takeAck(Packet packet, ByteBuffer payload, long now) {
        if (!outgoing.isCurrent(packet.ack)) {
            return;
        }
        measure(packet, now);
        long echoed = roundTrip.expand(packet.echo);
        if (outgoing.acknowledge(packet.ack, echoed)) {
            timeouts = 0;
        }
        boolean isAck = packet.kind == Packet.ACK;
        if ((isAck || !packet.has(Packet.GAPS))
                && outgoing.findLosses(payload, isAck ? payload.remaining() : 0, echoed)) {
            lossyUntil = now + LOSSY_NANOS;
        }
    }

    /** Sends what the windows allow, and returns whether that was anything. */
    boolean sendData(boolean evenIfPartial) throws IOException {
        Segment segment = outgoing.due(evenIfPartial);
        if (segment == null) {
            return false;
        }
        long now = multiplexer.scheduler().now();
        boolean sentAny = false;
        while (segment != null && send(segment, now)) {
            sentAny = true;
            segment = outgoing.due(evenIfPartial);
        }
        return sentAny;
    }

    private boolean send(Segment segment, long now) throws IOException {
        int flags = checksumFlag | (outgoing.wantsPromptAck(segment) ? Packet.ACK_NOW : 0);
        long stamp = roundTrip.stamp(now);
        if (!emit(Packet.DATA, flags, segment.sequence, stamp, segment.bytes, segment.length, now)) {
            return false;
        }
        if (segment.state != Segment.State.UNSENT) {
            retransmits++;
        }
        outgoing.onSent(segment, stamp);
        asked(now, flags);
        if (!incoming.hasGaps()) {
            ackSent();
        }
        return true;
    }

    void sendAckIfDue(long now) throws IOException {
        if (ackAt <= now) {
            sendAck(0, now);
        }
    }

    private boolean sendAck(int flags, long now) throws IOException {
        byte[] bitmap = multiplexer.bitmap();
        int size = incoming.describeGaps(bitmap);
        boolean sent = emit(Packet.ACK, checksumFlag | flags, 0, roundTrip.stamp(now), bitmap, size, now);
        if (sent) {
            ackSent();
        }
        return sent;
    }

    private void ackSent() {
        unacknowledged = 0;
        ackAt = Scheduler.NEVER;
    }

    /**
     * Asks a silent peer what it has. Usually it is only slow, so no data is repeated unless packets were lost lately;
     * then the repeat saves a round trip. In a long silence every other probe says who asks, so that a peer that no
     * longer knows link {@code id} can answer.
     */
    void probe(long id, long now) throws IOException {
        hasJustQueried = timeouts > RoundTrip.PROMPT_TIMEOUTS && !hasJustQueried;
        if (hasJustQueried) {
            sendControl(Packet.QUERY, multiplexer.parameters(id), now);
            return;
        }
        boolean repeats = now < lossyUntil && outgoing.oldestOutstanding() != null;
        if (repeats ? repeatOldest(now) : sendAck(Packet.ACK_NOW, now)) {
            timedOut(now);
        }
    }

    boolean repeatOldest(long now) throws IOException {
        Segment oldest = outgoing.oldestOutstanding();
        return oldest != null && send(oldest, now);
    }

    /** Sends an opening, accepting, querying or closing packet, which is due again at {@link #timeoutAt}. */
    void sendControl(int kind, byte[] payload, long now) throws IOException {
        if (emit(kind, Packet.CHECKSUMMED, firstSequence, roundTrip.stamp(now), payload, payload.length, now)) {
            timedOut(now);
        }
    }

    private void timedOut(long now) {
        asked(now, Packet.ACK_NOW);
        timeouts = Math.min(timeouts + 1, Byte.MAX_VALUE);
        if (timeouts == LONG_SILENCE_TIMEOUTS) {
            outgoing.onLongSilence();
        }
    }

    private void asked(long now, int flags) {
        askedAt = now;
        askedPromptly = (flags & Packet.ACK_NOW) != 0;
    }

    private boolean emit(int kind, int flags, int sequence, long stamp, byte[] payload, int length, long now)
            throws IOException {
        ByteBuffer room = wire.claim();
        multiplexer.needsFlush();
        if (room == null) {
            // The longer the plugin's queue has been full, the less often it is asked.
            stalledAt = stallNanos == 0 ? now : stalledAt;
            stallNanos = Math.max(MIN_STALL_NANOS, Math.min(MAX_STALL_NANOS, now - stalledAt));
            return false;
        }
        stallNanos = 0;
        Packet header = multiplexer.outgoingHeader();
        header.kind = kind;
        header.flags = flags | (incoming.hasGaps() ? Packet.GAPS : 0) | (isEchoNew ? Packet.FIRST_ECHO : 0);
        header.connection = peerId;
        header.sequence = sequence;
        header.ack = incoming.expected();
        header.stamp = (int) stamp;
        header.echo = echo;
        isEchoNew = false;
        wire.commit(header.write(room, payload, length));
        return true;
    }

    /** Returns whether the plugin had no room for the last packet. */
    boolean isStalled() {
        return stallNanos != 0;
    }

    /** Returns when the last packet that asked for an answer has waited long enough. */
    long timeoutAt() {
        return askedAt + roundTrip.timeoutNanos(timeouts, !askedPromptly);
    }

    /** Returns when there is next something to send; 0 if now. */
    long deadline(boolean awaitsAnswer) {
        long deadline = awaitsAnswer ? Math.min(ackAt, timeoutAt()) : ackAt;
        if (!isStalled()) {
            return deadline;
        }
        boolean hasWork = deadline != Scheduler.NEVER || outgoing.hasBacklog();
        return hasWork ? multiplexer.scheduler().now() + stallNanos : Scheduler.NEVER;
    }

    void release() {
        outgoing.release();
        incoming.release();
    }
}
