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
import dev.weft.core.wire.Reset;
import dev.weft.core.wire.Terms;
import dev.weft.spi.PeerText;
import java.io.IOException;
import java.net.ProtocolException;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The life of one connection, across its links. It is used on its worker's thread only. A call from the application
 * never runs a callback: that is left to {@link #service}, at the end of the pass.
 */
public final class Session {
    private static final Logger LOG = LoggerFactory.getLogger(Session.class);

    // The parts, which also use each other.
    final Ledger ledger;
    final Ending ending = new Ending();
    final SendBuffer buffer;
    final Receiver receiver;
    final Transmitter transmitter;
    final Liveness liveness;
    final @Nullable Redialler redialler;
    final CompletableFuture<Void> closed;

    private final WorkerContext worker;
    private final UUID token;
    private final Peer peer;
    private final CompletableFuture<Connection> opened;
    private final EventLoop.Step service;
    private final Outlet outlet;
    private final SessionConnection connection;
    private final Callbacks callbacks;

    private volatile @Nullable WeftException failure;
    private volatile boolean aborting;
    private @Nullable Carrier carrier;
    private Timers.@Nullable Timer closeDeadline;
    private String lastLoss = "";
    private int epoch;
    private boolean open;
    private boolean inputEnded;
    /** The application has been told of the end. */
    private boolean over;
    /** No link is needed any more. */
    private boolean retired;
    /** A link may still read a borrowed buffer, so its future must not complete yet. */
    private boolean lending;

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
        this.ledger = new Ledger(worker.node(), peer, path);
        this.redialler = redialler;
        this.opened = new LoopFuture<>(loop);
        this.closed = new FirmFuture(loop);
        this.service = loop.step(this::service);
        this.buffer = new SendBuffer(worker.pool());
        this.outlet = new Outlet(this, worker, buffer, ledger.tally);
        this.connection = new SessionConnection(this, worker, outlet, buffer, terms);
        this.callbacks = new Callbacks(this, connection, handler);
        this.receiver = new Receiver(worker, ledger.tally, callbacks, () -> loop.execute(this::requestService));
        this.transmitter = new Transmitter(worker, buffer, receiver);
        this.liveness = new Liveness(this, worker, terms);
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
        return carrier != null;
    }

    /** On the dialler's side: leaves the current link, if any, for a confirmed one. */
    public void moveTo(Channel channel, ConnectionPath chosen) {
        replaceCarrier(new Carrier(this, channel, chosen, false));
        Attach attach = new Attach(token, ++epoch, !open, chosen.localDevice(), chosen.reason());
        channel.send(Frame.of(Frame.ATTACH, receiver.announceReceived(), receiver.announceLimit(), attach.encode()));
    }

    /** On the listener's side: follows the dialler to a link, unless a later one has come first. */
    public void follow(Channel channel, ConnectionPath chosen, int newEpoch, long received, long limit) {
        if (newEpoch <= epoch || retired) {
            channel.close();
            return;
        }
        epoch = newEpoch;
        replaceCarrier(new Carrier(this, channel, chosen, true));
        try {
            transmitter.rewind(received, limit);
        } catch (ProtocolException e) {
            onBreach(e);
            return;
        }
        transmitter.signal(channel, Frame.ATTACHED, 0);
        onAttached(chosen);
    }

    /** Fails the session and tells the peer. The application hears of it at the end of the pass. */
    public void fail(ErrorCode code, String cause, @Nullable Throwable exception) {
        Carrier last = carrier;
        if (last != null && failure == null && !ending.isDrained()) {
            if (last.isAttached()) {
                transmitter.finishFrame(last.channel());
            }
            last.channel().send(Frame.of(Frame.RESET, new Reset(code, cause).encode()));
            if (buffer.holdsBorrowed()) {
                lending = true;
                last.channel().whenClosed(() -> {
                    lending = false;
                    requestService();
                });
            }
        }
        if (failure == null && !over) {
            failure = new WeftException(code, "the connection to " + this + " failed: " + cause, exception);
            outlet.queue().close();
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

    @Override
    public String toString() {
        return ledger.toString();
    }

    void fail(WeftException cause) {
        fail(cause.code(), Channel.describe(cause), cause.getCause());
    }

    void timeOut(String what) {
        StringBuilder cause = new StringBuilder(what + " within peer-timeout, "
                + Limits.readable(worker.limits().peerTimeout()));
        if (carrier == null) {
            cause.append(", after its link was lost: ").append(lastLoss);
        }
        boolean replaced = redialler != null && redialler.isPeerReplaced();
        if (redialler != null) {
            redialler.lastSearch().forEach(report -> cause.append("\n  ").append(report));
        }
        failUnlessDrained(replaced ? ErrorCode.PEER_RESTARTED : ErrorCode.PEER_TIMEOUT, cause.toString(), null);
    }

    void close() {
        if (!over && failure == null && !ending.isClosing()) {
            ending.close();
            outlet.queue().close();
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
        if (open) {
            close();
        } else {
            fail(ErrorCode.CLOSED, "the node was closed", null);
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

    void requestService() {
        service.request();
    }

    void answer() {
        transmitter.answer();
        requestService();
    }

    void ping() {
        transmitter.ask();
        liveness.expectAnswer();
        requestService();
    }

    void extendCredit() {
        if (failure == null && receiver.extendCredit()) {
            answer();
            liveness.expectStream();
        }
    }

    /** Writes the data that is due, but never the end: more of a queue that was taken may still follow. */
    void transmitData() {
        Carrier current = carrier;
        if (current != null && current.isAttached() && !current.channel().isBlocked()) {
            transmitter.transmit(current.channel(), outlet.limit());
            liveness.watch();
        }
    }

    private void transmitEnd() {
        Carrier current = carrier;
        if (outlet.isExhausted()
                && current != null
                && current.isAttached()
                && transmitter.unsent() == 0
                && !aborting
                && ending.transmit(transmitter, current.channel())) {
            liveness.expectAnswer();
            if (ending.isFinished()) {
                retire();
            }
        }
    }

    void onTick() {
        buffer.freeAcknowledged();
        if (receiver.owesAcknowledgement()) {
            answer();
        }
        if (ending.isAwaitingPeer()) {
            liveness.expectAnswer();
        }
        report();
    }

    void onAttached(ConnectionPath chosen) {
        liveness.onHeard();
        requestService();
        if (!open) {
            open = true;
            ledger.opened(chosen);
            callbacks.open();
            if (failure == null) {
                opened.complete(connection);
            }
        } else if (!over) {
            ConnectionPath previous = ledger.moved(chosen);
            buffer.completeAcknowledged();
            callbacks.pathChanged(previous);
        }
    }

    void onPeerEnded(boolean close) {
        ending.onPeerEnded();
        transmitter.alwaysFlag(Frame.END_SEEN);
        if (close) {
            outlet.queue().close();
        }
        answer();
    }

    void onBye() {
        if (ending.isFinished()) {
            // The peer has nothing more to hear, so there is no need to linger.
            dropCarrier(Channel::close);
            retire();
        }
        requestService();
    }

    void onReset(Reset reset) {
        dropCarrier(Channel::close);
        failUnlessDrained(reset.code(), "the peer says: " + reset.reason(), null);
    }

    void onLinkLost(IOException cause) {
        if (cause instanceof ProtocolException breach) {
            onBreach(breach);
            return;
        }
        dropCarrier(Channel::close);
        lastLoss = PeerText.escape(Channel.describe(cause));
        liveness.watch();
        if (open && !ending.isDrained()) {
            ledger.lost(lastLoss);
        }
        if (redialler != null) {
            redialler.onLinkLost(lastLoss);
        }
    }

    /** Tells the log that a silent link is being given up. */
    public void onLinkAbandoned(String cause) {
        if (open && carrier != null) {
            ledger.lost(cause);
        }
    }

    private void onBreach(ProtocolException breach) {
        fail(ErrorCode.PROTOCOL, Channel.describe(breach), breach);
    }

    private void service() {
        if (failure == null && !over) {
            deliverHeld();
            outlet.admitQueued();
            if (outlet.becameWritable() || (receiver.isHeld() && outlet.waitsInVain())) {
                callbacks.writable();
            }
        }
        outlet.onService();
        transmitData();
        transmitEnd();
        if (!over && (failure == null ? inputEnded && ending.isDrained() : !lending)) {
            finish();
        }
        if (over && retired) {
            worker.remove(this, token);
        }
    }

    private void deliverHeld() {
        if (!receiver.isEmpty()) {
            try {
                receiver.deliverBacklog();
                if (ending.hasPeerEnded() && !receiver.isHeld() && !receiver.isEmpty()) {
                    throw new ProtocolException("the peer ended in the middle of a message");
                }
            } catch (ProtocolException e) {
                onBreach(e);
            }
            extendCredit();
        }
        if (ending.hasPeerEnded() && receiver.isEmpty() && !inputEnded) {
            inputEnded = true;
            callbacks.endOfInput();
        }
    }

    private void finish() {
        over = true;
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
        PendingSend.failAll(outlet.queue().takeAll(), cause);
        if (open) {
            // A handler need not have onClose, nor anyone a future, and a failure must not pass in silence.
            if (cause.code() != ErrorCode.ABORTED && cause.code() != ErrorCode.HANDLER_FAILED) {
                LOG.warn("{}", cause.getMessage());
            }
            callbacks.close(cause);
        }
        opened.completeExceptionally(cause);
        closed.completeExceptionally(cause);
    }

    private void retire() {
        retired = true;
        dropCarrier(Channel::linger);
        liveness.stop();
        if (redialler != null) {
            redialler.stop();
        }
        requestService();
    }

    private void replaceCarrier(Carrier next) {
        dropCarrier(Channel::close);
        carrier = next;
        ending.onNewLink();
        liveness.onNewLink();
        liveness.watch();
    }

    private void dropCarrier(Consumer<Channel> disposal) {
        Carrier last = carrier;
        if (last != null) {
            report();
            carrier = null;
            disposal.accept(last.channel());
        }
    }

    private void report() {
        if (carrier != null) {
            ledger.tally.retransmits += carrier.newRetransmits();
        }
        ledger.report();
    }

    /** Any thread. */
    WeftException whyClosed() {
        WeftException cause = failure;
        return cause != null
                ? cause
                : new WeftException(ErrorCode.CLOSED, "the connection to " + this + " is closed for sending");
    }

    boolean isLinked() {
        return carrier != null && carrier.isAttached();
    }

    boolean hasFailed() {
        return failure != null;
    }

    boolean isOver() {
        return over;
    }
}
