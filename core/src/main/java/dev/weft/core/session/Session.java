package dev.weft.core.session;

import dev.weft.Connection;
import dev.weft.ConnectionPath;
import dev.weft.ErrorCode;
import dev.weft.MessageHandler;
import dev.weft.Peer;
import dev.weft.WeftException;
import dev.weft.core.link.Channel;
import dev.weft.core.link.Evidence;
import dev.weft.core.loop.EventLoop;
import dev.weft.core.loop.LoopFuture;
import dev.weft.core.loop.NoInline;
import dev.weft.core.loop.Timers;
import dev.weft.core.wire.Attach;
import dev.weft.core.wire.Frame;
import dev.weft.core.wire.FrameHeader;
import dev.weft.core.wire.FrameParser;
import dev.weft.core.wire.Reset;
import dev.weft.core.wire.Terms;
import dev.weft.spi.PeerText;
import java.io.IOException;
import java.net.ProtocolException;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The life of one connection, across its lanes: it takes events, moves between {@linkplain SessionState states}, and acts
 * on what its parts return or throw. It is used on its worker's thread only. A call from the application never runs a
 * callback: that is left to {@link #service}, at the end of the pass.
 */
public final class Session {
    /** A session that waits for memory asks this often whether its peer is still there to use it. */
    private static final long MEMORY_PROBE_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

    private static final Consumer<Session> TRANSMIT = NoInline.consumer(Session::transmit);

    private final WorkerContext worker;
    private final UUID token;
    private final SessionStats stats;
    private final CompletableFuture<Connection> opened;
    private final ReadOnlyFuture<Void> closed;
    private final EventLoop.Step service;
    private final Timers.Timer heartbeat;
    private final SessionConnection connection;
    private final Callbacks callbacks;
    private final DataPlane data;
    private final Receiver receiver;
    private final CloseHandshake ending = new CloseHandshake();
    private final Liveness liveness;
    private final Lanes lanes;
    private final RailPolicy railPolicy;

    private SessionState state = SessionState.OPENING;
    private volatile @Nullable WeftException failure;
    /** What will become the failure, once the worker gets to it and has the memory for that. */
    private volatile @Nullable Throwable fault;

    private @Nullable WeftException failureAfterDelivery;
    private Timers.@Nullable Timer closeDeadline;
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
        EventLoop loop = worker.loop();
        this.worker = worker;
        this.token = token;
        this.stats = new SessionStats(worker.node(), peer, path);
        this.lanes = new Lanes(stats);
        this.opened = new LoopFuture<>(loop);
        this.closed = new ReadOnlyFuture<>(loop);
        this.service = loop.step(this::service);
        this.heartbeat = loop.timers().create(this::beat);
        this.liveness = new Liveness(loop.clock(), worker.limits(), terms, redialler);
        this.callbacks = new Callbacks(handler);
        Hooks hooks = new Hooks();
        this.data = new DataPlane(worker, terms, stats, lanes, callbacks, hooks);
        this.railPolicy = new RailPolicy(this, worker, lanes, data, stats.counters, redialler);
        this.receiver = data.receiver;
        Submitter submitter = new Submitter(hooks, worker, data.sender);
        this.connection = new SessionConnection(this, worker, data, submitter, stats, closed);
        stats.countConnection();
        worker.add(this, token, redialler == null);
        heartbeat.start(liveness.nanosAfterHeartbeat() / 2);
    }

    /** Returns a future that completes after {@link MessageHandler#onOpen}, or fails if the session does first. */
    public CompletableFuture<Connection> opened() {
        return opened;
    }

    public Peer peer() {
        return stats.peer();
    }

    /** Returns whether the session has a link, even one that has not answered yet. */
    public boolean hasChannel() {
        return lanes.current() != null;
    }

    /** On the dialler's side: leaves the current link, if any, for a confirmed one. */
    public void moveTo(Channel channel, ConnectionPath path) {
        replaceLane(channel, path);
        Attach attach = new Attach(
                token, ++epoch, state == SessionState.OPENING, receiver.arrived(), path.localDevice(), path.reason());
        receiver.onAnnounced();
        channel.send(Frame.of(Frame.ATTACH, receiver.acknowledged(), receiver.limit(), attach.encode()));
    }

    /** On the listener's side: follows the dialler to a link, unless a later one has come first. */
    public void follow(Channel channel, ConnectionPath path, Attach attach, long acknowledged, long limit) {
        if (attach.epoch() <= epoch || !state.needsLane()) {
            channel.close();
            return;
        }
        epoch = attach.epoch();
        try {
            Lane next = replaceLane(channel, path);
            data.confirmLane(next);
            onAttached(next, acknowledged, limit, attach.resumeAt());
        } catch (ProtocolException | RuntimeException | Error e) {
            onFault(e);
        }
    }

    /** On the dialler's side: spreads pieces over a confirmed link too, if the session is in a state for that. */
    public void addRail(Channel channel, ConnectionPath path) {
        railPolicy.dial(channel, path, token, epoch);
        watch();
    }

    /** On the listener's side: takes a further link that the dialler offers for its current one. */
    public void acceptRail(Channel channel, ConnectionPath path, Attach attach) {
        railPolicy.accept(channel, path, attach.epoch() == epoch ? attach.rail() : 0);
        watch();
    }

    /** Returns the links of its rails. */
    public List<Channel> rails() {
        return railPolicy.channels();
    }

    /** Fails the session and tells the peer. The application hears of it at the end of the pass. */
    public void fail(ErrorCode code, String cause, @Nullable Throwable exception) {
        if (state.isLive()) {
            failure = failureOf(code, cause, exception);
            state = SessionState.FAILING;
            data.sender.queue().close();
            receiver.setPaused(true);
            requestService();
        }
        Lane lane = lanes.current();
        if (lane != null && !ending.isDrained()) {
            reset(lane, new Reset(code, cause));
        }
        retire();
    }

    /** Like {@link #fail}, for trouble on the way to the peer, which no longer matters once all has arrived. */
    public void failUnlessDrained(ErrorCode code, String cause, @Nullable Throwable exception) {
        if (ending.isDrained()) {
            retire();
        } else if (code == ErrorCode.PEER_GONE && isSound() && receiver.holdsAcknowledged()) {
            // The peer was told that these have arrived, and a socket would still hand them over.
            failureAfterDelivery = new WeftException(code, cause, exception);
            retire();
            data.discardOutput(failureOf(code, cause, exception));
        } else {
            fail(code, cause, exception);
        }
    }

    /** Asks the peer for an answer on the current link, if there is one. */
    public void ping() {
        Lane lane = lanes.current();
        if (lane != null) {
            lane.oweHeader(true);
        }
        liveness.expectAnswer();
        requestService();
        watch();
    }

    /** Like {@link #ping}, for a link that is probably cut. */
    public void probeUrgently() {
        liveness.expectAnswerSoon();
        ping();
    }

    /** Returns the secret that names the session to its listener. */
    public UUID token() {
        return token;
    }

    /** Tells the log that a silent link is being given up. */
    public void onLinkAbandoned(String cause) {
        if (state != SessionState.OPENING && hasChannel()) {
            stats.lost(cause);
            worker.idleProbes().onCut(this);
        }
    }

    @Override
    public String toString() {
        return stats.toString();
    }

    /** Fails the session for what a part has thrown. It throws nothing, even with the heap full: the service tries again. */
    void onFault(Throwable cause) {
        announceFault(cause);
        receiver.setPaused(true);
        Lane lane = lanes.current();
        if (lane != null) {
            lane.channel.stopReading();
        }
        railPolicy.stopReading();
        requestService();
        try {
            failForFault();
        } catch (OutOfMemoryError again) {
            requestService();
        }
    }

    private void announceFault(Throwable cause) {
        if (fault == null) {
            fault = cause;
        }
        data.sender.queue().close();
    }

    void close() {
        if (state.isLive() && !ending.isClosing()) {
            closeDeadline = worker.loop().timers().create(this::onCloseTimeout);
            data.markDrain();
            closeDeadline.startFromNow(worker.limits().closeTimeout());
            state = state == SessionState.OPEN ? SessionState.CLOSING : state;
            ending.close();
            data.onClosing();
            data.sender.queue().close();
            receiver.setPaused(fault != null);
            requestService();
        }
    }

    /** Tells the peer that the listener is stopping. */
    void goAway() {
        ending.goAway();
        requestService();
    }

    void onGoAway() {
        if (isSound()) {
            callbacks.goAway();
        }
    }

    /** Runs {@code action} after the application has been told of the end. */
    void whenOver(Runnable action) {
        closed.whenComplete((done, cause) -> action.run());
    }

    void probeIfIdle(boolean isCrowded) {
        if (!watched && liveness.isProbeDue(isCrowded)) {
            ping();
        }
    }

    void closeWithNode() {
        if (state == SessionState.OPENING) {
            fail(ErrorCode.CLOSED, "the node was closed", null);
        } else {
            close();
        }
    }

    void setPaused(boolean paused) {
        if (isSound() && !ending.isClosing() && paused != receiver.isPaused()) {
            receiver.setPaused(paused);
            requestService();
        }
    }

    void requestService() {
        service.request();
    }

    /** Writes the frames that are due, but never the end: more of a queue that was taken may still follow. */
    private void transmit() {
        Lane current = lanes.current();
        if (current != null
                && current.isAttached()
                && (!current.channel.isBlocked() || lanes.hasRails())
                && fault == null) {
            data.transmit(
                    current, ending.standingFlags() | liveness.flags() | (worker.isCrowded() ? Frame.CROWDED : 0));
            if (current.isReady() && ending.takeGoAway()) {
                data.signal(current, Frame.GO_AWAY, ending.flagsOf(Frame.GO_AWAY));
                ping();
            }
            watch();
        }
    }

    void onHeader(Lane from, FrameHeader header) throws ProtocolException {
        liveness.onHeard();
        watch();
        if (ending.hasPeerEnded() && header.length > 0 && (header.type == Frame.DATA || header.type == Frame.PIECE)) {
            throw FrameParser.unexpected(header.type);
        }
        if (data.onHeader(from, header)) {
            requestService();
        }
        if (header.has(Frame.END_SEEN)) {
            ending.onEndSeen(data.isAllAcknowledged());
            requestService();
        }
        liveness.onFlags(header);
        data.completeSends();
        tellLinkIsUp();
    }

    /** Says that the receiver has taken bytes. */
    void onReceived() {
        liveness.onHeard();
        watch();
        informPeer();
        tellLinkIsUp();
    }

    void informPeer() {
        if (receiver.update()) {
            answer();
            liveness.expectStream();
        }
    }

    void answer() {
        Lane lane = lanes.current();
        if (lane != null) {
            lane.oweHeader(false);
        }
        requestService();
    }

    void onAttached(Lane attached, long acknowledged, long limit, long resumeAt) throws ProtocolException {
        // Before anything is acknowledged, since those links may be reading borrowed buffers.
        lanes.closeLeft();
        data.resume(attached, acknowledged, limit, resumeAt);
        liveness.onHeard();
        requestService();
        if (state == SessionState.OPENING) {
            state = SessionState.OPEN;
            stats.opened(attached.path);
            worker.node().openConnections().add(connection);
            callbacks.open(connection);
            if (isSound()) {
                opened.complete(connection);
            }
        } else if (state.isLive()) {
            ConnectionPath previous = stats.moved(attached.path);
            data.completeSends();
            if (isSound()) {
                callbacks.pathChanged(previous);
            }
            tellLinkIsUp();
        }
    }

    void onPeerEnded(boolean close) throws ProtocolException {
        if (receiver.hasOpenBytes()) {
            throw new ProtocolException("the peer ended in the middle of a message");
        }
        ending.onPeerEnded();
        data.onPeerEnded();
        if (close) {
            data.sender.queue().close();
        }
        answer();
    }

    void onBye() throws ProtocolException {
        ending.onBye();
        if (ending.isFinished()) {
            // The peer has nothing more to hear, so there is no need to linger.
            lanes.drop();
            retire();
        }
        requestService();
    }

    void onReset(Reset reset) {
        lanes.drop();
        failUnlessDrained(reset.code(), "the peer says: " + reset.reason(), null);
    }

    void onLinkLost(IOException cause) {
        if (cause instanceof ProtocolException) {
            onFault(cause);
            return;
        }
        lanes.drop();
        watch();
        String loss = PeerText.escape(Channel.describe(cause));
        if (state != SessionState.OPENING && !ending.isDrained()) {
            stats.lost(loss);
        }
        liveness.onLaneLost(loss, Evidence.isClosedByPeer(cause));
    }

    /** Returns whether the session still needs ticks. */
    boolean tick() {
        try {
            watched = state.needsLane() && fault == null && check();
        } catch (RuntimeException | Error e) {
            watched = false;
            onFault(e);
        }
        if (!watched) {
            data.onIdle();
        }
        return watched;
    }

    /** Any thread. */
    WeftException whyClosed() {
        WeftException cause = failure;
        return cause != null
                ? cause
                : fault instanceof WeftException coming
                        ? coming
                        : new WeftException(ErrorCode.CLOSED, "the connection to " + this + " is closed for sending");
    }

    boolean isOver() {
        return state.hasToldApplication();
    }

    private WeftException failureOf(ErrorCode code, String cause, @Nullable Throwable exception) {
        return new WeftException(code, "the connection to " + this + " failed: " + cause, exception);
    }

    private boolean isSound() {
        return state.isLive() && fault == null;
    }

    private void failForFault() {
        Throwable cause = fault;
        if (cause != null) {
            WeftException explained = Faults.explain(cause);
            fail(explained.code(), Channel.describe(explained), explained.getCause());
        }
    }

    private boolean check() {
        Lane lane = lanes.current();
        lanes.report();
        liveness.onTick(lane, data.isAllAcknowledged(), data.stored(), stats.counters.messagesSent);
        boolean busy = data.tick(lane, liveness.silenceNanos());
        busy |= railPolicy.tick();
        if (receiver.owesAcknowledgement() || (lane != null && lane.hasUnreportedArrivals())) {
            answer();
        } else if (busy) {
            requestService();
        }
        if (ending.isAwaitingPeer()) {
            liveness.expectAnswer();
            busy = true;
        }
        boolean owesAnswer;
        try {
            owesAnswer = liveness.check(lane, worker.isClosing());
        } catch (WeftException late) {
            failUnlessDrained(late.code(), Channel.describe(late), null);
            return false;
        }
        if (owesAnswer) {
            String whyDown =
                    isSound() && !callbacks.isLinkDown() && !ending.isDrained() ? liveness.whyDown(lane) : null;
            if (whyDown != null) {
                worker.standbyLinks().nudge(this);
                callbacks.linkDown(whyDown);
            }
            return true;
        }
        boolean probes = liveness.mustProbe(data.awaitsPeer());
        boolean waits = data.waitsForMemory();
        long silence = liveness.silenceNanos();
        if ((probes && silence >= liveness.nanosBeforeProbe()) || (waits && silence >= MEMORY_PROBE_NANOS)) {
            ping();
        }
        return busy || probes || waits;
    }

    private void beat() {
        long wait = liveness.nanosUntilHeartbeat();
        heartbeat.start(wait > 0 ? wait : liveness.nanosAfterHeartbeat());
        if (wait <= 0) {
            ping();
        }
    }

    private void watch() {
        if (!watched && state.needsLane()) {
            worker.watch(this);
            watched = true;
        }
    }

    private void tellLinkIsUp() {
        if (callbacks.isLinkDown() && isSound()) {
            callbacks.linkUp();
        }
    }

    private void onCloseTimeout() {
        // A socket would go on delivering to a peer that reads slowly. A closing node has promised its caller a limit.
        if (data.hasDrainedSome() && !worker.isClosing()) {
            data.markDrain();
            Objects.requireNonNull(closeDeadline).start(worker.limits().closeTimeout());
            return;
        }
        fail(
                ErrorCode.CLOSE_TIMEOUT,
                "it did not drain within close-timeout, "
                        + Limits.readable(worker.limits().closeTimeout()) + "; " + data.describeUndrained(),
                null);
    }

    private void service() {
        if (fault == null && failure == null) {
            try {
                serve();
            } catch (ProtocolException | RuntimeException | Error e) {
                onFault(e);
            }
        }
        if (state.needsLane() || state.isLive()) {
            failForFault();
        }
        if (state == SessionState.FAILING) {
            retire();
        }
        if (isDueToFinish()) {
            finish();
        }
        if (state == SessionState.CLOSED) {
            worker.remove(this, token);
        }
    }

    private boolean isDueToFinish() {
        return switch (state) {
            case OPENING, OPEN, CLOSING, DELIVERING -> callbacks.hasEndedInput() && ending.isDrained();
            case FAILING -> !lanes.isBorrowing() && !data.lendsFile();
            case TIME_WAIT, CLOSED -> !closed.isDone();
        };
    }

    private void serve() throws ProtocolException {
        Sender sender = data.sender;
        if (isSound()) {
            data.deliver();
        }
        if (failureAfterDelivery != null && !receiver.holdsAcknowledged()) {
            throw failureAfterDelivery;
        }
        if (isSound() && ending.hasPeerEnded() && receiver.isEmpty()) {
            data.onEndOfInput();
            callbacks.endOfInput();
        }
        if (isSound()) {
            sender.admitQueued(false);
            if (sender.becameWritable() || (receiver.isPaused() && sender.waitsInVain())) {
                callbacks.writable();
            }
            if (sender.needsNewsOfPeer()) {
                ping();
            }
            // This must not request the service again, or a lost or blocked link would make the worker spin.
            Lane lane = lanes.current();
            if (receiver.update() && lane != null) {
                lane.oweHeader(false);
                liveness.expectStream();
            }
        }
        sender.onService();
        transmit();
        if (data.isOutputDone(ending.hasPeerEnded())) {
            transmitEnd();
        }
    }

    private void transmitEnd() {
        Lane current = lanes.current();
        if (current != null && current.isAttached() && fault == null) {
            for (int type; (type = ending.nextFrame()) != 0; ) {
                data.signal(current, type, ending.flagsOf(type));
                liveness.expectAnswer();
                watch();
            }
            if (ending.isFinished()) {
                retire();
            }
        }
    }

    private void reset(Lane last, Reset reason) {
        try {
            last.finishFrame();
        } catch (WeftException badBuffer) {
            // Nothing can follow half a frame, and made-up bytes might be delivered.
            lanes.drop();
            return;
        }
        last.channel.send(Frame.of(Frame.RESET, reason.encode()));
    }

    /** Tells the application. Each step can be done again, in case a full heap interrupts it. */
    private void finish() {
        state = state.afterApplicationIsDone();
        if (closeDeadline != null) {
            closeDeadline.cancel();
        }
        WeftException cause = failure;
        data.discard(cause);
        lanes.report();
        stats.uncountConnection();
        if (worker.node().openConnections().remove(connection) && cause != null) {
            worker.node().countFailure(cause.code());
        }
        callbacks.close(cause);
        if (cause == null) {
            closed.succeed();
        } else {
            opened.completeExceptionally(cause);
            closed.fail(cause);
        }
    }

    /** Ends the dealings with the peer. */
    private void retire() {
        data.onRetired();
        lanes.retire(data.holdsBorrowed(), this::requestService);
        worker.idleProbes().remove(this);
        heartbeat.cancel();
        liveness.stop();
        if (state.needsLane()) {
            state = state.afterPeerIsDone();
            requestService();
        }
    }

    private Lane replaceLane(Channel channel, ConnectionPath path) {
        Lane next = new Lane(channel, path, 0, worker.loop().clock(), worker.batch());
        lanes.replace(next);
        channel.handTo(new LaneReader(this, data, next));
        data.onNewLane();
        ending.onNewLane();
        liveness.onNewLane();
        worker.idleProbes().remove(this);
        if (liveness.canBeCut()) {
            worker.idleProbes().add(this, path);
        }
        watch();
        return next;
    }

    private final class Hooks implements SessionHooks, Runnable {
        @Override
        public void wake() {
            worker.loop().runOrOffer(this);
        }

        @Override
        public void run() {
            requestService();
        }

        @Override
        public void requestService() {
            Session.this.requestService();
        }

        @Override
        public void flush() {
            try {
                TRANSMIT.accept(Session.this);
            } catch (RuntimeException | Error e) {
                onFault(e);
            }
        }

        @Override
        public void onFault(Throwable cause) {
            Session.this.onFault(cause);
        }

        @Override
        public void announceFault(Throwable cause) {
            Session.this.announceFault(cause);
        }

        @Override
        public WeftException whyClosed() {
            return Session.this.whyClosed();
        }
    }
}
