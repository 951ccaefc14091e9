package dev.weft.core.session;

import dev.weft.Connection;
import dev.weft.ConnectionPath;
import dev.weft.ErrorCode;
import dev.weft.MessageHandler;
import dev.weft.Peer;
import dev.weft.WeftException;
import dev.weft.core.link.Channel;
import dev.weft.core.loop.EventLoop;
import dev.weft.core.loop.LoopFuture;
import dev.weft.core.loop.Timers;
import dev.weft.core.wire.Attach;
import dev.weft.core.wire.Frame;
import dev.weft.core.wire.FrameParser;
import dev.weft.core.wire.Reset;
import dev.weft.core.wire.Terms;
import dev.weft.spi.PeerText;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The life of one connection, across its links. It is used on its worker's thread only. A call from the application
 * never runs a callback: that is left to {@link #service}, at the end of the pass.
 */
public final class Session {
    final SessionStats stats;
    final CompletableFuture<Void> closed;

    private final WorkerContext worker;
    private final UUID token;
    private final Peer peer;
    private final @Nullable Redialler redialler;
    private final CompletableFuture<Connection> opened;
    private final EventLoop.Step service;
    private final Timers.Timer heartbeat;
    private final SessionConnection connection;
    private final Callbacks callbacks;
    private final SendBuffer buffer;
    private final Sender sender;
    private final Transmitter transmitter;
    private final Receiver receiver;
    private final CloseHandshake ending = new CloseHandshake();
    private final Liveness liveness;

    private SessionState state = SessionState.OPENING;
    private volatile @Nullable WeftException failure;
    private volatile boolean aborting;
    private @Nullable Lane lane;
    /** A failed session's last link, which may still read a borrowed buffer. */
    private @Nullable Channel borrower;

    private Timers.@Nullable Timer closeDeadline;
    private String lastLoss = "";
    private int epoch;
    private boolean watched;

    /**
     * Makes a session that has no link yet, or throws {@link ErrorCode#LIMIT}.
     *
     * @param redialler null on the listener's side
     */
    public Session(
            WorkerContext worker,
            UUID token,
            Peer peer,
            Terms terms,
            ConnectionPath path,
            MessageHandler handler,
            @Nullable Redialler redialler) {
        worker.node().addConnection();
        EventLoop loop = worker.loop();
        this.worker = worker;
        this.token = token;
        this.peer = peer;
        this.stats = new SessionStats(worker.node(), peer, path);
        this.redialler = redialler;
        this.opened = new LoopFuture<>(loop);
        this.closed = new ReadOnlyFuture(loop);
        this.service = loop.step(this::service);
        this.buffer = new SendBuffer(worker.pool());
        this.sender = new Sender(worker, buffer, stats.counters);
        this.connection = new SessionConnection(this, worker, sender, buffer, terms);
        this.callbacks = new Callbacks(connection, handler);
        this.receiver = new Receiver(worker, stats.counters, callbacks, () -> loop.execute(this::requestService));
        this.transmitter = new Transmitter(worker, buffer);
        this.liveness = new Liveness(loop.clock(), worker.limits(), terms, redialler != null);
        this.heartbeat = loop.timers().create(this::beat);
        heartbeat.start(liveness.nanosAfterHeartbeat() / 2);
        worker.add(this, token, redialler == null);
    }

    /** Returns a future that completes after {@link MessageHandler#onOpen}, or fails if the session does first. */
    public CompletableFuture<Connection> opened() {
        return opened;
    }

    public Peer peer() {
        return peer;
    }

    /** Returns whether the session has a link, even one that has not answered yet. */
    public boolean hasChannel() {
        return lane != null;
    }

    /** On the dialler's side: leaves the current link, if any, for a confirmed one. */
    public void moveTo(Channel channel, ConnectionPath chosen) {
        replaceLane(channel, chosen);
        Attach attach =
                new Attach(token, ++epoch, state == SessionState.OPENING, chosen.localDevice(), chosen.reason());
        receiver.onAnnounced();
        channel.send(Frame.of(Frame.ATTACH, receiver.received(), receiver.limit(), attach.encode()));
    }

    /** On the listener's side: follows the dialler to a link, unless a later one has come first. */
    public void follow(Channel channel, ConnectionPath chosen, int newEpoch, long received, long limit) {
        if (newEpoch <= epoch || !state.needsLane()) {
            channel.close();
            return;
        }
        epoch = newEpoch;
        Lane next = replaceLane(channel, chosen);
        try {
            transmitter.rewind(received, limit);
        } catch (ProtocolException e) {
            onBreach(e);
            return;
        }
        signal(next, Frame.ATTACHED, 0);
        onAttached(next);
    }

    /** Fails the session and tells the peer. The application hears of it at the end of the pass. */
    public void fail(ErrorCode code, String cause, @Nullable Throwable exception) {
        Lane last = lane;
        if (last != null && !ending.isDrained()) {
            transmitter.finishFrame(last);
            last.channel.send(Frame.of(Frame.RESET, new Reset(code, cause).encode()));
            if (buffer.holdsBorrowed()) {
                borrower = last.channel;
                last.channel.whenClosed(() -> {
                    borrower = null;
                    requestService();
                });
            }
        }
        if (state.isLive()) {
            failure = new WeftException(code, "the connection to " + this + " failed: " + cause, exception);
            state = SessionState.FAILING;
            sender.queue().close();
            receiver.hold(true);
        }
        retire();
    }

    /** Like {@link #fail}, for trouble on the way to the peer, which no longer matters once all has arrived. */
    public void failUnlessDrained(ErrorCode code, String cause, @Nullable Throwable exception) {
        if (ending.isDrained()) {
            retire();
        } else {
            fail(code, cause, exception);
        }
    }

    /** Tells the log that a silent link is being given up. */
    public void onLinkAbandoned(String cause) {
        if (state != SessionState.OPENING && lane != null) {
            stats.lost(cause);
        }
    }

    @Override
    public String toString() {
        return stats.toString();
    }

    void fail(WeftException cause) {
        fail(cause.code(), Channel.describe(cause), cause.getCause());
    }

    long hoarded() {
        return failure == null ? receiver.hoarded() : 0;
    }

    void shed(WeftException cause) {
        receiver.forfeit();
        fail(cause);
    }

    void close() {
        if (state.isLive() && !ending.isClosing()) {
            state = state == SessionState.OPEN ? SessionState.CLOSING : state;
            ending.close();
            sender.queue().close();
            receiver.hold(false);
            long timeout = worker.limits().closeTimeout();
            closeDeadline = worker.loop()
                    .timers()
                    .create(() -> fail(
                            ErrorCode.CLOSE_TIMEOUT,
                            "it did not drain within close-timeout, " + Limits.readable(timeout) + "; "
                                    + buffer.buffered() + " bytes are unacknowledged",
                            null));
            closeDeadline.startAwake(timeout);
            requestService();
        }
    }

    void closeWithNode() {
        if (state == SessionState.OPENING) {
            fail(ErrorCode.CLOSED, "the node was closed", null);
        } else {
            close();
        }
    }

    /** Says that a failure is on its way from another thread. Any thread. */
    void refuseOrderlyEnd() {
        aborting = true;
    }

    void setPaused(boolean paused) {
        if (failure == null && !ending.isClosing() && paused != receiver.isHeld()) {
            receiver.hold(paused);
            requestService();
        }
    }

    boolean isWritable() {
        if (sender.isPlainlyWritable()) {
            return true;
        }
        admitQueued();
        return sender.isWritable();
    }

    void admitQueued() {
        if (failure == null) {
            sender.takeQueue();
        }
        for (PendingSend send; (send = sender.nextTaken()) != null; ) {
            if (failure == null) {
                admit(send);
            } else {
                buffer.await(send, Long.MAX_VALUE);
            }
        }
    }

    void admit(PendingSend send) {
        try {
            buffer.append(send);
            onAppended(send.size);
        } catch (WeftException e) {
            fail(e);
        }
    }

    void onAppended(int size) {
        if (sender.onAppended(size)) {
            requestService();
            if (transmitter.unsent() >= Sender.FLUSH_SIZE) {
                transmitData();
            }
            sender.review(transmitter.unsent());
        }
    }

    void askIfAllIsSent() {
        if (transmitter.unsent() == 0 && lane != null) {
            lane.oweHeader(true);
        }
    }

    void requestService() {
        service.request();
    }

    void answer() {
        oweHeader(false);
    }

    /** Writes the data that is due, but never the end: more of a queue that was taken may still follow. */
    void transmitData() {
        Lane current = lane;
        if (current != null && current.isAttached() && !current.channel.isBlocked()) {
            advertise(current);
            transmitter.transmit(current, sender.limit());
            if (current.takeAnnounced()) {
                receiver.onAnnounced();
            }
            watch();
        }
    }

    void onHeader(Lane from, int type, int flags, int length, long received, long limit) throws ProtocolException {
        if (!from.isAttached()) {
            transmitter.rewind(received, limit);
            return;
        }
        onHeard();
        if (type == Frame.DATA) {
            if (length > 0 && ending.hasPeerEnded()) {
                throw FrameParser.unexpected(type);
            }
            receiver.checkCredit(length);
        }
        boolean progress = transmitter.onHeader(received, limit);
        if ((flags & Frame.END_SEEN) != 0) {
            ending.onEndSeen(buffer.buffered() == 0);
            progress = true;
        }
        if (progress || transmitter.unsent() > 0) {
            requestService();
        }
        if (progress) {
            buffer.completeAcknowledged();
        }
    }

    void onData(ByteBuffer bytes, int index, int length) throws ProtocolException {
        onHeard();
        receiver.onData(bytes, index, length);
        extendCredit();
    }

    @Nullable
    ByteBuffer receiveTarget(int limit) {
        try {
            return receiver.target(limit);
        } catch (WeftException outOfMemory) {
            // The bytes then come through onData, which fails the session if there is still no memory.
            return null;
        }
    }

    void onTargetFilled(int count) throws ProtocolException {
        onHeard();
        receiver.onTargetFilled(count);
        extendCredit();
    }

    void onAttached(Lane attached) {
        attached.onAttached();
        onHeard();
        requestService();
        try {
            if (state == SessionState.OPENING) {
                state = SessionState.OPEN;
                stats.opened(attached.path);
                callbacks.open();
                if (failure == null) {
                    opened.complete(connection);
                }
            } else if (state.isLive()) {
                ConnectionPath previous = stats.moved(attached.path);
                buffer.completeAcknowledged();
                if (failure == null) {
                    callbacks.pathChanged(previous);
                }
            }
        } catch (WeftException e) {
            fail(e);
        }
    }

    void onPeerEnded(boolean close) {
        ending.onPeerEnded();
        if (close) {
            sender.queue().close();
        }
        answer();
    }

    void onBye() throws ProtocolException {
        ending.onBye();
        if (ending.isFinished()) {
            // The peer has nothing more to hear, so there is no need to linger.
            dropLane(Channel::close);
            retire();
        }
        requestService();
    }

    void onReset(Reset reset) {
        dropLane(Channel::close);
        failUnlessDrained(reset.code(), "the peer says: " + reset.reason(), null);
    }

    void onLinkLost(IOException cause) {
        if (cause instanceof ProtocolException breach) {
            onBreach(breach);
            return;
        }
        dropLane(Channel::close);
        lastLoss = PeerText.escape(Channel.describe(cause));
        watch();
        if (state != SessionState.OPENING && !ending.isDrained()) {
            stats.lost(lastLoss);
        }
        if (redialler != null) {
            redialler.onLinkLost(lastLoss);
        }
    }

    /** Returns whether the session still needs ticks. */
    boolean tick() {
        watched = state.needsLane() && check();
        return watched;
    }

    private boolean check() {
        buffer.freeAcknowledged();
        if (receiver.owesAcknowledgement()) {
            answer();
        }
        if (ending.isAwaitingPeer()) {
            liveness.expectAnswer();
        }
        report();
        liveness.onTick(lane, transmitter.hasUnacknowledged(), buffer.acknowledged(), receiver.received(), buffer.end());
        boolean stalled = receiver.isStalled(worker.loop().clock().awake(), 2 * worker.limits().peerTimeout());
        Liveness.Verdict verdict = liveness.judge(lane);
        if (verdict != Liveness.Verdict.SETTLED) {
            return awaitAnswer(verdict);
        }
        if (redialler != null) {
            redialler.onAnswer();
        }
        if (stalled) {
            fail(ErrorCode.LIMIT, "the peer stopped in the middle of a large message that holds up others", null);
            return false;
        }
        if (redialler != null && (liveness.isStreaming() || receiver.isMidMessage() || transmitter.lacksCredit())) {
            if (liveness.silenceNanos() >= worker.limits().suspectTimeout()) {
                ping();
            }
            return true;
        }
        return receiver.isUsingBudget();
    }

    private boolean awaitAnswer(Liveness.Verdict verdict) {
        if (verdict == Liveness.Verdict.TIMED_OUT
                || (liveness.isLongSilent() && redialler != null && redialler.isHostGone())) {
            timeOut();
            return false;
        }
        if (worker.isClosing() && liveness.isLongUnlinked()) {
            fail(ErrorCode.CLOSED, "the node was closed while the connection had no link", null);
            return false;
        }
        if (redialler != null && lane != null && verdict == Liveness.Verdict.SUSPECT) {
            redialler.onSuspect("no answer for " + Limits.readable(liveness.waitedNanos(lane)));
        } else if (redialler != null && verdict == Liveness.Verdict.IN_TIME) {
            redialler.onAnswer();
        }
        return true;
    }

    private void timeOut() {
        StringBuilder cause = new StringBuilder(liveness.whatIsMissing() + " within peer-timeout, "
                + Limits.readable(worker.limits().peerTimeout()));
        if (lane == null) {
            cause.append(", after its link was lost: ").append(lastLoss);
        }
        boolean replaced = redialler != null && redialler.isPeerReplaced();
        if (redialler != null) {
            redialler.lastSearch().forEach(report -> cause.append("\n  ").append(report));
        }
        failUnlessDrained(replaced ? ErrorCode.PEER_RESTARTED : ErrorCode.PEER_TIMEOUT, cause.toString(), null);
    }

    private void beat() {
        long wait = liveness.nanosUntilHeartbeat();
        heartbeat.start(wait > 0 ? wait : liveness.nanosAfterHeartbeat());
        if (wait <= 0) {
            ping();
        }
    }

    private void onHeard() {
        liveness.onHeard();
        watch();
    }

    private void watch() {
        if (!watched && state.needsLane()) {
            watched = true;
            worker.watch(this);
        }
    }

    private void ping() {
        oweHeader(true);
        liveness.expectAnswer();
        watch();
    }

    private void oweHeader(boolean ask) {
        if (lane != null) {
            lane.oweHeader(ask);
        }
        requestService();
    }

    private void extendCredit() {
        if (failure == null && receiver.extendCredit()) {
            answer();
            liveness.expectStream();
            watch();
        }
    }

    private void advertise(Lane on) {
        on.advertise(receiver.received(), receiver.limit(), ending.hasPeerEnded() ? Frame.END_SEEN : 0);
    }

    private void signal(Lane on, int type, int flags) {
        advertise(on);
        transmitter.signal(on, type, flags);
        receiver.onAnnounced();
    }

    private void transmitEnd() {
        Lane current = lane;
        if (sender.isExhausted() && current != null && current.isAttached() && transmitter.unsent() == 0 && !aborting) {
            for (int type; (type = ending.nextFrame()) != 0; ) {
                signal(current, type, ending.flagsOf(type));
                liveness.expectAnswer();
                watch();
            }
            if (ending.isFinished()) {
                retire();
            }
        }
    }

    private void onBreach(ProtocolException breach) {
        fail(ErrorCode.PROTOCOL, Channel.describe(breach), breach);
    }

    private void service() {
        try {
            if (state.isLive()) {
                serveApplication();
            }
        } catch (ProtocolException e) {
            onBreach(e);
        } catch (WeftException e) {
            fail(e);
        }
        sender.onService();
        transmitData();
        transmitEnd();
        if (state == SessionState.FAILING
                ? borrower == null
                : state.isLive() && callbacks.hasEndedInput() && ending.isDrained()) {
            finish();
        }
        if (state == SessionState.CLOSED) {
            worker.remove(this, token);
        }
    }

    private void serveApplication() throws ProtocolException {
        if (!receiver.isEmpty()) {
            receiver.deliverBacklog();
            if (ending.hasPeerEnded() && !receiver.isHeld() && !receiver.isEmpty()) {
                throw new ProtocolException("the peer ended in the middle of a message");
            }
            extendCredit();
        }
        if (ending.hasPeerEnded() && receiver.isEmpty() && failure == null) {
            callbacks.endOfInput();
        }
        admitQueued();
        if (failure == null && (sender.becameWritable() || (receiver.isHeld() && sender.waitsInVain()))) {
            callbacks.writable();
        }
    }

    private void finish() {
        state = state.afterApplicationIsDone();
        if (closeDeadline != null) {
            closeDeadline.cancel();
        }
        receiver.discard();
        report();
        worker.node().removeConnection();
        WeftException cause = failure;
        if (cause == null) {
            buffer.freeAcknowledged();
            callbacks.close(null);
            closed.complete(null);
            return;
        }
        buffer.discard(cause);
        PendingSend.failAll(sender.queue().takeAll(), cause);
        callbacks.close(cause);
        opened.completeExceptionally(cause);
        closed.completeExceptionally(cause);
    }

    /** Ends the dealings with the peer. */
    private void retire() {
        state = state.afterPeerIsDone();
        dropLane(Channel::linger);
        heartbeat.cancel();
        if (redialler != null) {
            redialler.stop();
        }
        requestService();
    }

    private Lane replaceLane(Channel channel, ConnectionPath path) {
        dropLane(Channel::close);
        Lane next = new Lane(channel, path, worker.loop().clock().awake());
        lane = next;
        channel.handTo(new LaneReader(this, next));
        ending.onNewLane();
        liveness.onNewLane();
        watch();
        return next;
    }

    private void dropLane(Consumer<Channel> disposal) {
        Lane last = lane;
        if (last != null) {
            report();
            lane = null;
            disposal.accept(last.channel);
        }
    }

    private void report() {
        if (lane != null) {
            stats.counters.retransmits += lane.newRetransmits();
        }
        stats.report();
    }

    /** Any thread. */
    WeftException whyClosed() {
        WeftException cause = failure;
        return cause != null
                ? cause
                : new WeftException(ErrorCode.CLOSED, "the connection to " + this + " is closed for sending");
    }

    boolean isOver() {
        return state.hasToldApplication();
    }
}
