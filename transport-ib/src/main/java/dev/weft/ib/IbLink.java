package dev.weft.ib;

import dev.weft.spi.BorrowingLink;
import dev.weft.spi.LinkHandler;
import dev.weft.spi.StreamLink;
import dev.weft.verbs.CompletionStatus;
import dev.weft.verbs.QueuePair;
import dev.weft.verbs.VerbsException;
import java.io.EOFException;
import java.io.IOException;
import java.net.ConnectException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * A reliable queue pair, from the request for it to its destruction.
 *
 * <p>Lent buffers are deregistered before a close or a failure is over. The pair itself is destroyed a moment later,
 * once it has given back the shared receive buffers that it had taken, and only then are its other buffers reused.
 */
final class IbLink implements BorrowingLink {
    private static final long FIRST_RETRY_NANOS = 25_000_000;
    private static final long LONGEST_RETRY_NANOS = 400_000_000;
    private static final long HELLO_TIMEOUT_NANOS = 10_000_000_000L;
    private static final long STAGING_IDLE_NANOS = 1_000_000_000;
    private static final long LINGER_NANOS = 500_000_000;
    /** For drivers that never say that a pair has stopped receiving. */
    private static final long FLUSH_NANOS = 50_000_000;

    private static final int MOST_READS = 8;

    private enum State {
        DIALLING,
        AWAITING_HELLO,
        OPEN,
        /** Closed, but the copies of its last bytes are still leaving. */
        LINGERING,
        STOPPED,
        /** Its last completions are in the queue, which has not been emptied since. */
        FLUSHED,
        DESTROYED
    }

    private record Halves(SendWindow window, Lender lender, Borrower borrower) {}

    private final Adapter adapter;
    private final Route route;
    private final long id;
    private final int depth;
    private final int index;
    private final QueuePair pair;
    private final int mtu;
    private State state;
    private @Nullable LinkHandler handler;
    private @Nullable Destination peer;
    private @Nullable WireupMessage greeting;
    private @Nullable Halves halves;
    private @Nullable IOException failure;
    private long retryNanos = FIRST_RETRY_NANOS;
    private long listener;
    private boolean writerWaits;
    private boolean awaitsRoom;
    private volatile boolean isCalledOff;

    /** Makes a dialled link if there is a {@code handler}. The two ends' ids differ in their last bit. */
    IbLink(Adapter adapter, Route route, int mtu, long id, @Nullable LinkHandler handler) throws IOException {
        this.adapter = adapter;
        this.route = route;
        this.mtu = mtu;
        this.id = id;
        this.handler = handler;
        state = handler == null ? State.AWAITING_HELLO : State.DIALLING;
        depth = adapter.environment.settings().get(IbSettings.SEND_DEPTH);
        pair = adapter.createPair(depth);
        index = adapter.links().add(this);
    }

    int queuePair() {
        return pair.number();
    }

    boolean isLingering() {
        return state == State.LINGERING;
    }

    private boolean hasStopped() {
        return state == State.STOPPED || state == State.FLUSHED || state == State.DESTROYED;
    }

    /** Returns whether the link has stopped, so that the way to its peer is no longer needed. Any thread. */
    boolean isCalledOff() {
        return isCalledOff;
    }

    boolean awaitsHello() {
        return state == State.AWAITING_HELLO;
    }

    private WireupMessage.Terms terms() {
        // The random id also keeps an earlier pair's packets from fitting in.
        int firstPacket = (int) (id >>> 8) & 0xffffff;
        return new WireupMessage.Terms(
                pair.number(), firstPacket, index, mtu, Math.min(MOST_READS, adapter.limits.maxReads()));
    }

    /** Starts to ask for the other end, now that the way to it is known. */
    void request(Destination destination, long listenerId) {
        if (state != State.DIALLING) {
            destination.release();
            return;
        }
        peer = destination;
        greeting = new WireupMessage.Request(
                id ^ 1, listenerId, terms(), route.local().pathBits(), route.remoteGid(), route.source());
        onTimer(false);
    }

    void accept(Destination destination, WireupMessage.Request request) {
        peer = destination;
        listener = request.listener();
        try {
            connect(request.terms());
        } catch (IOException e) {
            fail(e);
            return;
        }
        greeting = new WireupMessage.Accept(id ^ 1, terms());
        greet();
        adapter.links().setTimer(this, HELLO_TIMEOUT_NANOS);
    }

    /** Sends the request or the acceptance, again if the first was lost. */
    void greet() {
        if (peer != null && greeting != null) {
            peer.send(greeting);
        }
    }

    void onAccept(WireupMessage.Terms theirs) {
        if (state != State.DIALLING) {
            return;
        }
        try {
            SendWindow window = connect(theirs).window();
            window.notifyPeer(Tag.HELLO);
            window.post();
        } catch (IOException e) {
            fail(e);
            return;
        }
        open();
        Objects.requireNonNull(handler).onConnected();
    }

    private Halves connect(WireupMessage.Terms theirs) throws VerbsException {
        WireupMessage.Terms ours = terms();
        pair.connect(new QueuePair.Remote(
                adapter.environment.vector(route),
                route.partitionIndex(),
                Math.min(ours.mtu(), theirs.mtu()),
                theirs.queuePair(),
                theirs.firstPacket(),
                ours.firstPacket(),
                Math.min(ours.reads(), theirs.reads()),
                adapter.environment.timeoutExponent()));
        SendWindow window = new SendWindow(adapter, pair, depth, index, theirs.index());
        halves = new Halves(
                window, new Lender(adapter, window, this::checkStagingLater), new Borrower(window, this::deliver));
        return halves;
    }

    private void checkStagingLater() {
        adapter.links().setTimer(this, STAGING_IDLE_NANOS);
    }

    private void open() {
        state = State.OPEN;
        greeting = null;
        adapter.links().cancelTimer(this);
    }

    @Override
    public void write(ByteBuffer bytes) throws IOException {
        openHalves().lender().copy(bytes);
        afterWrite(bytes.hasRemaining());
    }

    @Override
    public void writeBorrowed(ByteBuffer head, ByteBuffer body) throws IOException {
        Lender lender = openHalves().lender();
        lender.copy(head);
        if (!head.hasRemaining()) {
            lender.lend(body);
        }
        afterWrite(head.hasRemaining() || body.hasRemaining());
    }

    private void afterWrite(boolean leftBytes) throws IOException {
        if (leftBytes) {
            writerWaits = true;
            awaitRoom();
            flush();
        }
    }

    @Override
    public void flush() throws IOException {
        if (state == State.DIALLING) {
            return;
        }
        SendWindow window = openHalves().window();
        try {
            window.post();
        } catch (VerbsException e) {
            handler = null;
            fail(e);
            throw e;
        }
    }

    private Halves openHalves() throws IOException {
        if (state != State.OPEN) {
            throw failure != null ? failure : new IOException("the link is not open");
        }
        return Objects.requireNonNull(halves);
    }

    private void awaitRoom() {
        if (!awaitsRoom) {
            awaitsRoom = true;
            adapter.links().awaitRoom(this);
        }
    }

    /** Goes on with what lacked room: first the peer's loans, then this end's writer. */
    void resume() {
        awaitsRoom = false;
        serveLoans();
        if (state == State.OPEN && writerWaits) {
            if (Objects.requireNonNull(halves).lender().hasRoom()) {
                writerWaits = false;
                Objects.requireNonNull(handler).onWritable();
            } else {
                awaitRoom();
            }
        }
    }

    private void serveLoans() {
        if (state == State.OPEN && halves != null) {
            if (halves.borrower().addRequests()) {
                awaitRoom();
            }
            try {
                halves.window().post();
            } catch (VerbsException e) {
                fail(e);
            }
        }
    }

    void onMessage(int type, ByteBuffer bytes) {
        if (type == Tag.BYE) {
            onPeerEnded(new EOFException("the peer closed the link"));
        } else if (state == State.AWAITING_HELLO && type == Tag.HELLO) {
            onHello();
        } else if (state == State.OPEN && halves != null) {
            try {
                switch (type) {
                    case Tag.DATA -> halves.borrower().onData(bytes);
                    case Tag.RETURN -> halves.lender().onReturn();
                    case Tag.LOAN -> {
                        halves.borrower().onLoan(bytes);
                        serveLoans();
                    }
                    default -> throw new ProtocolException("the peer sent a message of unknown type " + type);
                }
            } catch (ProtocolException e) {
                fail(e);
            }
        }
    }

    private void onHello() {
        Function<StreamLink, LinkHandler> acceptor = adapter.wireup().acceptor(listener);
        if (acceptor == null) {
            fail(new IOException("the listener has closed"));
            return;
        }
        open();
        LinkHandler accepted = acceptor.apply(this);
        if (state == State.OPEN) {
            handler = accepted;
        }
    }

    private void deliver(ByteBuffer bytes) {
        if (handler != null) {
            handler.onBytes(bytes);
        }
    }

    void onSendCompletion(int number, CompletionStatus status) {
        if (halves == null || hasStopped()) {
            return;
        }
        if (status != CompletionStatus.SUCCESS) {
            String words =
                    "sending from " + adapter.name() + " to " + route.remoteEnd() + " failed: " + status.meaning();
            // A peer takes back its loans when it closes a link. A pair that is gone answers nothing, like a cut.
            fail(status == CompletionStatus.REM_ACCESS_ERR ? new EOFException(words) : new IOException(words));
            return;
        }
        boolean read;
        try {
            read = halves.window().complete(number, state == State.OPEN ? halves.borrower() : bytes -> {});
        } catch (IOException e) {
            fail(e);
            return;
        }
        if (state == State.LINGERING) {
            if (halves.window().isEmpty()) {
                stop(null);
            }
        } else if (read) {
            serveLoans();
        }
    }

    void onTimer(boolean drained) {
        switch (state) {
            case DIALLING -> {
                greet();
                adapter.links().setTimer(this, retryNanos);
                retryNanos = Math.min(2 * retryNanos, LONGEST_RETRY_NANOS);
            }
            case AWAITING_HELLO -> stop("no packet came from its queue pair");
            case LINGERING -> stop("it was closed");
            case STOPPED -> {
                // Destroying a pair drops its completions, and their receive buffers with them. This pass may have
                // emptied the queue before they came.
                state = State.FLUSHED;
                adapter.links().setTimer(this, 0);
            }
            case FLUSHED -> {
                if (drained) {
                    destroy();
                } else {
                    adapter.links().setTimer(this, 0);
                }
            }
            case OPEN -> {
                if (Objects.requireNonNull(halves).lender().keepsStaging()) {
                    checkStagingLater();
                }
            }
            case DESTROYED -> {}
        }
    }

    /** Cuts short the wait for a stopped pair's last completions. */
    void onStoppedReceiving() {
        if (state == State.STOPPED) {
            adapter.links().setTimer(this, 0);
        }
    }

    /** Ends the link and tells the handler. Never from inside one of the handler's calls. */
    void fail(IOException cause) {
        end(cause, String.valueOf(cause.getMessage()));
    }

    void onReset(String reason) {
        String words = "the peer ended the link: " + reason;
        onPeerEnded(state == State.DIALLING ? new IOException(words) : new EOFException(words));
    }

    void onNoListener() {
        if (state == State.DIALLING) {
            onPeerEnded(new ConnectException("nothing listens at " + route.remoteEnd() + " any more"));
        }
    }

    private void onPeerEnded(IOException cause) {
        end(cause, null);
    }

    private void end(IOException cause, @Nullable String toPeer) {
        LinkHandler told = handler;
        handler = null;
        if (failure == null) {
            failure = cause;
        }
        stop(toPeer);
        if (told != null) {
            told.onFailed(cause);
        }
    }

    @Override
    public void close() {
        handler = null;
        if (state == State.OPEN && halves != null && halves.window().canNotify()) {
            state = State.LINGERING;
            halves.lender().revokeAll();
            halves.window().notifyPeer(Tag.BYE);
            adapter.links().setTimer(this, LINGER_NANOS);
            try {
                halves.window().post();
            } catch (VerbsException e) {
                fail(e);
            }
        } else if (state != State.LINGERING) {
            stop("it was closed");
        }
    }

    /** Stops all traffic, and gives the peer the reason unless it knows. */
    private void stop(@Nullable String toPeer) {
        if (hasStopped()) {
            return;
        }
        state = State.STOPPED;
        isCalledOff = true;
        boolean stopped = false;
        if (halves != null) {
            try {
                pair.stop();
                stopped = true;
            } catch (VerbsException e) {
                LoggerFactory.getLogger(IbLink.class).debug("Cannot stop a pair of {}", adapter.name(), e);
            }
            halves.lender().revokeAll();
        }
        if (peer != null && toPeer != null) {
            peer.send(new WireupMessage.Reset(id ^ 1, toPeer));
        }
        if (stopped) {
            adapter.links().setTimer(this, FLUSH_NANOS);
        } else {
            destroy();
        }
    }

    void destroy() {
        handler = null;
        stop("its node has closed");
        if (state == State.DESTROYED) {
            return;
        }
        state = State.DESTROYED;
        Teardown.close(pair);
        if (halves != null && !pair.isOpen()) {
            halves.window().releaseAll();
        }
        if (peer != null) {
            peer.release();
        }
        adapter.releaseCompletions(depth);
        adapter.links().remove(index, this);
        adapter.wireup().forget(id);
    }

    @Override
    public String localDevice() {
        return adapter.name();
    }

    @Override
    public String localAddress() {
        return route.localEnd();
    }

    @Override
    public String remoteAddress() {
        return route.remoteEnd();
    }
}
