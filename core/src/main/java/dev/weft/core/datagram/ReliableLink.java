package dev.weft.core.datagram;

import dev.weft.spi.DatagramLink;
import dev.weft.spi.LinkHandler;
import dev.weft.spi.StreamLink;
import java.io.EOFException;
import java.io.IOException;
import java.net.ConnectException;
import java.nio.ByteBuffer;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One connection over a datagram endpoint, from its opening packet to its closing one. */
final class ReliableLink extends Scheduler.Entry implements StreamLink {
    private static final long HALF_OPEN_NANOS = 10_000_000_000L;
    private static final long LINGER_NANOS = 2_000_000_000L;

    private enum State {
        DIALLING,
        /** The opening packet was answered, but nothing shows yet that its sender is really there. */
        HALF_OPEN,
        OPEN,
        /** Closed by its user. It briefly goes on, as a kernel's socket would, so that last words arrive. */
        LINGERING,
        /** Everything arrived, and the peer is being told. */
        CLOSING,
        ENDED
    }

    private final Multiplexer multiplexer;
    private final Scheduler scheduler;
    private final DatagramLink wire;
    private final Exchange exchange;
    private final long id;
    private final String remoteAddress;
    private final String remoteHost;
    private State state = State.HALF_OPEN;
    private @Nullable LinkHandler handler;
    private @Nullable IOException failure;
    private boolean peerMayBeHalfOpen;
    private boolean isClosedByUser;
    private boolean owesParameters;
    private boolean owesWritable;
    private long expiresAt = Scheduler.NEVER;

    ReliableLink(Multiplexer multiplexer, DatagramLink wire, long id, int firstSequence) {
        this.multiplexer = multiplexer;
        this.scheduler = multiplexer.scheduler();
        this.wire = wire;
        this.exchange = new Exchange(multiplexer, wire, firstSequence);
        this.id = id;
        this.remoteAddress = wire.remoteAddress();
        this.remoteHost = wire.remoteHost();
    }

    long id() {
        return id;
    }

    long peerId() {
        return exchange.peerId();
    }

    void dial(LinkHandler handler) {
        this.handler = handler;
        state = State.DIALLING;
        owesParameters = true;
        scheduler.soon(this);
    }

    /** Answers an opening packet, or a repeat of it. */
    void answer(Packet opening, LinkParameters parameters) {
        exchange.meet(parameters, opening.sequence);
        exchange.noteStamp(opening);
        expiresAt = scheduler.now() + HALF_OPEN_NANOS;
        owesParameters = true;
        scheduler.soon(this);
    }

    void onPacket(Packet packet, ByteBuffer payload) {
        switch (packet.kind) {
            case Packet.DATA, Packet.ACK -> onTraffic(packet, payload);
            case Packet.ACCEPT -> onAccepted(packet, payload);
            case Packet.CLOSE -> onPeerClosed(payload);
            case Packet.QUERY -> onQuery(packet);
            default -> {}
        }
    }

    private void onQuery(Packet packet) {
        if (state != State.DIALLING && state != State.HALF_OPEN) {
            exchange.oweAck(packet, true, scheduler.recently());
            scheduler.soon(this);
        }
    }

    /** Tells the sender of {@code query} that the link it asks about is unknown here, and ends. */
    void disown(Packet query, LinkParameters sender) {
        exchange.meet(sender, query.sequence);
        try {
            sendClose(query.connection, scheduler.now());
        } catch (IOException e) {
            fail(e);
        }
        end();
    }

    private void onAccepted(Packet packet, ByteBuffer payload) {
        LinkParameters parameters = state == State.DIALLING ? LinkParameters.decode(payload) : null;
        if (parameters == null) {
            return;
        }
        state = State.OPEN;
        peerMayBeHalfOpen = true;
        exchange.meet(parameters, packet.sequence);
        long now = scheduler.now();
        exchange.measure(packet, now);
        exchange.oweAck(packet, false, now);
        schedule();
        Objects.requireNonNull(handler).onConnected();
    }

    private void onTraffic(Packet packet, ByteBuffer payload) {
        if (state == State.DIALLING) {
            return;
        }
        if (state == State.HALF_OPEN) {
            state = State.OPEN;
            expiresAt = Scheduler.NEVER;
            LinkHandler accepted = multiplexer.accept(this);
            handler = isClosedByUser ? null : accepted;
        }
        if (state == State.ENDED) {
            return;
        }
        peerMayBeHalfOpen = false;
        long now = scheduler.recently();
        exchange.takeAck(packet, payload, now);
        if (packet.kind == Packet.DATA) {
            onData(packet, payload, now);
        } else if (packet.has(Packet.ACK_NOW)) {
            exchange.oweAck(packet, true, now);
        }
        if (owesWritable || state == State.LINGERING || exchange.outgoing().hasBacklog()) {
            scheduler.soon(this);
        } else {
            schedule();
        }
    }

    private void onData(Packet packet, ByteBuffer payload, long now) {
        ReceiveWindow incoming = exchange.incoming();
        boolean isItsTurn = incoming.admit(packet.sequence, payload);
        exchange.oweAck(packet, !isItsTurn || incoming.hasGaps() || packet.has(Packet.ACK_NOW), now);
        if (!isItsTurn) {
            return;
        }
        deliver(payload);
        for (Segment kept = incoming.takeNext(); kept != null; kept = incoming.takeNext()) {
            deliver(kept.view.clear().limit(kept.length));
            multiplexer.pool().giveEarly(kept);
        }
    }

    private void deliver(ByteBuffer bytes) {
        if (handler != null && state == State.OPEN && bytes.hasRemaining()) {
            handler.onBytes(bytes);
        }
    }

    private void onPeerClosed(ByteBuffer payload) {
        if (state == State.DIALLING) {
            fail(new ConnectException("nothing listens at " + remoteAddress + " any more"));
            return;
        }
        // A late copy of the opening packet makes a second, half-open link at the peer, whose end is not this one's.
        if (payload.remaining() < Long.BYTES || payload.getLong() != peerId()) {
            return;
        }
        if (state != State.CLOSING) {
            sayGoodbye(1);
        }
        fail(new EOFException("the peer has closed the link, or has restarted"));
    }

    @Override
    public void write(ByteBuffer bytes) throws IOException {
        checkOpen();
        boolean sentAny = false;
        exchange.outgoing().append(bytes);
        while (exchange.sendData(false)) {
            sentAny = true;
            exchange.outgoing().append(bytes);
        }
        owesWritable |= bytes.hasRemaining();
        if (sentAny || exchange.isStalled()) {
            schedule();
        }
    }

    @Override
    public void flush() throws IOException {
        checkOpen();
        exchange.sendData(true);
        multiplexer.flush();
        schedule();
        checkOpen();
        if (owesWritable && exchange.outgoing().hasRoom()) {
            scheduler.soon(this);
        }
    }

    private void checkOpen() throws IOException {
        if (state != State.OPEN) {
            throw failure != null ? failure : new IOException("the link to " + remoteAddress + " is not open");
        }
    }

    @Override
    void attend(long now) {
        if (now >= expiresAt && state == State.HALF_OPEN) {
            end();
        } else if (now >= expiresAt) {
            abandon();
        }
        try {
            sendWhatIsDue(now);
        } catch (IOException e) {
            fail(e);
        }
        schedule();
        LinkHandler told = handler;
        if (told != null && failure != null) {
            handler = null;
            told.onFailed(failure);
        } else if (told != null && owesWritable && exchange.outgoing().hasRoom()) {
            owesWritable = false;
            told.onWritable();
        }
    }

    private void sendWhatIsDue(long now) throws IOException {
        boolean timedOut = awaitsAnswer() && now >= exchange.timeoutAt();
        if (state == State.LINGERING && exchange.outgoing().isEmpty()) {
            state = State.CLOSING;
            timedOut = true;
        }
        switch (state) {
            case DIALLING, HALF_OPEN -> {
                if (owesParameters || timedOut) {
                    owesParameters = false;
                    exchange.sendControl(
                            state == State.DIALLING ? Packet.OPEN : Packet.ACCEPT, multiplexer.parameters(id), now);
                }
            }
            case OPEN, LINGERING -> {
                if (!exchange.sendData(true) && timedOut) {
                    exchange.probe(id, now);
                }
                exchange.sendAckIfDue(now);
            }
            case CLOSING -> {
                exchange.sendAckIfDue(now);
                if (timedOut) {
                    sendClose(id, now);
                }
            }
            case ENDED -> {}
        }
    }

    private boolean awaitsAnswer() {
        return state == State.DIALLING
                || state == State.CLOSING
                || peerMayBeHalfOpen
                || exchange.outgoing().oldestOutstanding() != null;
    }

    private void schedule() {
        if (state == State.ENDED) {
            return;
        }
        long deadline = Math.min(expiresAt, exchange.deadline(awaitsAnswer()));
        if (deadline == 0) {
            scheduler.soon(this);
        } else {
            scheduler.noLaterThan(this, deadline);
        }
    }

    @Override
    public void close() {
        handler = null;
        isClosedByUser = true;
        if (state == State.OPEN) {
            state = State.LINGERING;
            expiresAt = scheduler.now() + LINGER_NANOS;
            scheduler.soon(this);
        } else if (state == State.DIALLING) {
            end();
        }
    }

    /** Ends the link without waiting for any answer, and without telling the handler. */
    void abandon() {
        handler = null;
        if (state != State.DIALLING && state != State.ENDED) {
            // There will be no second chance, so each packet goes twice.
            sayGoodbye(state == State.HALF_OPEN ? 1 : 2);
        }
        end();
    }

    private void sayGoodbye(int copies) {
        try {
            long now = scheduler.now();
            if (copies > 1) {
                exchange.sendData(true);
                exchange.repeatOldest(now);
            }
            for (int i = 0; i < copies; i++) {
                sendClose(id, now);
            }
        } catch (IOException e) {
            fail(e);
        }
    }

    private void sendClose(long closedId, long now) throws IOException {
        exchange.sendControl(
                Packet.CLOSE, ByteBuffer.allocate(Long.BYTES).putLong(closedId).array(), now);
    }

    /** Ends the link. The handler hears of it from the next poll, since this may run inside one of its own calls. */
    void fail(IOException cause) {
        if (state != State.ENDED) {
            failure = cause;
            scheduler.soon(this);
            end();
        }
    }

    /** Ends the link without a word. A dialler would take a half-open link's goodbye to mean that nothing listens. */
    void end() {
        if (state != State.ENDED) {
            state = State.ENDED;
            scheduler.cancel(this);
            exchange.release();
            multiplexer.forget(this, wire);
        }
    }

    @Override
    public String localDevice() {
        return multiplexer.device();
    }

    @Override
    public String localAddress() {
        return multiplexer.readableAddress();
    }

    @Override
    public String remoteAddress() {
        return remoteAddress;
    }

    @Override
    public String remoteHost() {
        return remoteHost;
    }

    @Override
    public long retransmits() {
        return exchange.retransmits();
    }
}
