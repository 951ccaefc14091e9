package dev.weft.ib;

import dev.weft.Access;
import dev.weft.spi.LinkHandler;
import dev.weft.spi.MemoryRange;
import dev.weft.spi.RemoteMemoryLink;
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
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * A reliable queue pair, from the request for it to its destruction.
 *
 * <p>The adapter has let go of the application's memory before a close or a failure is over. The link's own buffers are
 * reused only after the end of the poll, when no handler is reading them and the pair has been destroyed.
 */
final class IbLink implements RemoteMemoryLink {
    private static final long HELLO_TIMEOUT_NANOS = 10_000_000_000L;
    private static final long LINGER_NANOS = 500_000_000;
    /** A grant this large shows a stream, which should not wait for a reply to carry it. */
    private static final int URGENT_GRANT = 16;

    private enum State {
        DIALLING,
        AWAITING_HELLO,
        OPEN,
        /** Closed, but the copies of its last bytes are still leaving. */
        LINGERING,
        STOPPED,
        DESTROYED
    }

    /** Belongs to the {@link LinkTable}. */
    long idleCheckAt;

    private final Adapter adapter;
    private final Route route;
    private final long id;
    private final int depth;
    private final int index;
    private final CompletionQueues.Slice completions;
    private final QueuePair pair;
    private final Handshake handshake;
    private final Credits credits = new Credits();
    private State state;
    private @Nullable LinkHandler handler;
    private @Nullable LinkTraffic traffic;
    private @Nullable IOException failure;
    private long listener;
    private boolean writerWaits;
    private boolean awaitsRoom;
    private boolean awaitsIdleCheck;
    private boolean owesBye;

    /** Makes a dialled link if there is a {@code handler}. */
    IbLink(Adapter adapter, Route route, int mtu, long id, @Nullable LinkHandler handler) throws IOException {
        this.adapter = adapter;
        this.route = route;
        this.id = id;
        this.handler = handler;
        state = handler == null ? State.AWAITING_HELLO : State.DIALLING;
        depth = adapter.environment.settings().get(IbSettings.SEND_DEPTH);
        completions = adapter.reserveCompletions(2 * depth);
        try {
            pair = adapter.createPair(completions.queue, depth);
        } catch (IOException e) {
            completions.release(2 * depth);
            throw e;
        }
        handshake = new Handshake(adapter, route, id, pair.number(), mtu);
        index = adapter.links().add(this);
    }

    int queuePair() {
        return pair.number();
    }

    boolean isLingering() {
        return state == State.LINGERING;
    }

    boolean hasStopped() {
        return state == State.STOPPED || state == State.DESTROYED;
    }

    boolean awaitsHello() {
        return state == State.AWAITING_HELLO;
    }

    /** Starts to ask for the other end, now that the way to it is known. */
    void request(Destination destination, long listenerId) {
        if (state != State.DIALLING) {
            destination.release();
            return;
        }
        handshake.request(destination, listenerId);
        onTimer();
    }

    void accept(Destination destination, WireupMessage.Request request) {
        handshake.accept(destination);
        listener = request.listener();
        try {
            connect(request.terms());
        } catch (IOException e) {
            fail(e);
            return;
        }
        greet();
        adapter.links().setTimer(this, HELLO_TIMEOUT_NANOS);
    }

    void greet() {
        handshake.greet();
    }

    void onAccept(WireupMessage.Terms theirs) {
        if (state != State.DIALLING) {
            return;
        }
        try {
            SendWindow window = connect(theirs).window;
            window.notifyPeer(Tag.HELLO);
            window.post();
        } catch (IOException e) {
            fail(e);
            return;
        }
        open();
        Objects.requireNonNull(handler).onConnected();
    }

    private LinkTraffic connect(WireupMessage.Terms theirs) throws IOException {
        QueuePair.Remote agreed = handshake.agree(theirs);
        pair.connect(agreed);
        traffic = new LinkTraffic(adapter, pair, depth, index, agreed.reads(), credits, this::serveSoon, this::fail);
        traffic.receives.fill();
        return traffic;
    }

    private void checkIdleLater() {
        if (!awaitsIdleCheck) {
            awaitsIdleCheck = true;
            adapter.links().checkIdleLater(this);
        }
    }

    private void open() {
        state = State.OPEN;
        adapter.links().cancelTimer(this);
    }

    @Override
    public void write(ByteBuffer bytes) throws IOException {
        SendWindow window = openTraffic().window;
        while (bytes.hasRemaining() && window.canSend()) {
            window.send(bytes);
            if (bytes.hasRemaining() && window.isWorthPosting()) {
                flush();
            }
        }
        if (bytes.hasRemaining()) {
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
        SendWindow window = openTraffic().window;
        try {
            window.post();
        } catch (VerbsException e) {
            handler = null;
            fail(e);
            throw e;
        }
    }

    @Override
    public Optional<Exposure> expose(MemoryRange memory, Access access, Consumer<byte[]> onReady) {
        return hasRemoteMemory()
                ? Objects.requireNonNull(traffic).exposures.expose(memory, access, onReady)
                : Optional.empty();
    }

    @Override
    public Optional<Window> attach(byte[] descriptor, long size, Access access) throws IOException {
        RemoteRegion region = RemoteRegion.unpack(descriptor, size, access);
        return hasRemoteMemory()
                ? Optional.of(Objects.requireNonNull(traffic).accesses.open(region))
                : Optional.empty();
    }

    private boolean hasRemoteMemory() {
        return state == State.OPEN && adapter.environment.settings().get(IbSettings.REMOTE_MEMORY);
    }

    private LinkTraffic openTraffic() throws IOException {
        if (state != State.OPEN) {
            throw failure != null ? failure : new IOException("the link is not open");
        }
        return Objects.requireNonNull(traffic);
    }

    private void awaitRoom() {
        if (!awaitsRoom) {
            awaitsRoom = true;
            adapter.links().awaitRoom(this);
        }
    }

    /** Has the next poll post new accesses and binds, all in one call. */
    private void serveSoon() {
        awaitRoom();
        adapter.links().onRoomFreed();
    }

    /** Goes on with what lacked room. The writer comes last, since it may fill the whole send queue. */
    void resume() {
        awaitsRoom = false;
        servePeer();
        if (state == State.OPEN && writerWaits) {
            if (Objects.requireNonNull(traffic).window.canSend()) {
                writerWaits = false;
                Objects.requireNonNull(handler).onWritable();
            } else {
                awaitRoom();
            }
        }
    }

    /** Posts all but the stream's bytes: credits, binds, reads and writes, and the end of a closed link. */
    void servePeer() {
        if (traffic == null || hasStopped()) {
            return;
        }
        SendWindow window = traffic.window;
        if (state == State.OPEN) {
            if (traffic.addRequests()) {
                awaitRoom();
            }
        } else if (owesBye && window.canSendLast()) {
            owesBye = false;
            window.notifyPeer(Tag.BYE);
        }
        try {
            if (!hasStopped()) {
                window.post();
            }
        } catch (VerbsException e) {
            if (traffic.exposures.isBinding()) {
                adapter.onWindowFailed(e);
            }
            fail(e);
        }
    }

    void onReceive(int tag, int length) {
        if (traffic == null || hasStopped()) {
            return;
        }
        try {
            if (Tag.grant(tag) > 0) {
                onGrant(Tag.grant(tag));
            }
            if (!hasStopped()) {
                onMessage(Tag.type(tag), traffic.receives.take(length));
            }
            int posted = state == State.OPEN ? traffic.receives.refillAfter(Tag.type(tag)) : 0;
            credits.owe(posted);
            if (posted >= URGENT_GRANT) {
                servePeer();
            } else if (posted > 0) {
                adapter.links().serveLater(this);
            }
        } catch (IOException e) {
            fail(e);
        }
    }

    private void onGrant(int count) throws ProtocolException {
        credits.onGrant(count);
        if (state == State.OPEN && credits.holdsExtra()) {
            checkIdleLater();
        }
        if (owesBye) {
            servePeer();
        } else if (awaitsRoom) {
            adapter.links().onRoomFreed();
        }
    }

    private void onMessage(int type, ByteBuffer bytes) throws ProtocolException {
        if (type == Tag.BYE) {
            onPeerEnded(new EOFException("the peer closed the link"));
        } else if (state == State.AWAITING_HELLO && type == Tag.HELLO) {
            onHello();
        } else if (state == State.OPEN) {
            switch (type) {
                case Tag.DATA -> deliver(bytes);
                case Tag.GRANT, Tag.IDLE -> {}
                default -> throw new ProtocolException("the peer sent a message of unknown type " + type);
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
        if (handler != null && bytes.hasRemaining()) {
            handler.onBytes(bytes);
        }
    }

    void onSendCompletion(int number, CompletionStatus status) {
        if (traffic == null || hasStopped()) {
            return;
        }
        if (status != CompletionStatus.SUCCESS) {
            String words =
                    "sending from " + adapter.name() + " to " + route.remoteEnd() + " failed: " + status.meaning();
            // A peer closes its windows when it closes a link. A pair that is gone answers nothing, like a cut.
            IOException cause =
                    status == CompletionStatus.REM_ACCESS_ERR ? new EOFException(words) : new IOException(words);
            if (status == CompletionStatus.MW_BIND_ERR) {
                adapter.onWindowFailed(cause);
            }
            fail(cause);
            return;
        }
        try {
            traffic.window.complete(number);
        } catch (IOException e) {
            fail(e);
            return;
        }
        if (state == State.LINGERING && !owesBye && traffic.window.isEmpty()) {
            stop(null);
        } else if (owesBye) {
            servePeer();
        }
    }

    void onTimer() {
        switch (state) {
            case DIALLING -> {
                greet();
                adapter.links().setTimer(this, handshake.nextRetryNanos());
            }
            case AWAITING_HELLO -> stop("no packet came from its queue pair");
            case LINGERING -> stop("it was closed");
            case STOPPED -> destroy();
            case OPEN, DESTROYED -> {}
        }
    }

    void giveUpWhatIsIdle() {
        awaitsIdleCheck = false;
        if (state != State.OPEN) {
            return;
        }
        credits.checkUse();
        if (credits.holdsExtra()) {
            checkIdleLater();
        }
        servePeer();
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
        if (state == State.OPEN && traffic != null && traffic.canLinger()) {
            state = State.LINGERING;
            owesBye = true;
            traffic.linger();
            adapter.links().setTimer(this, LINGER_NANOS);
            servePeer();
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
        boolean stopped = false;
        if (traffic != null) {
            try {
                pair.stop();
                stopped = true;
            } catch (VerbsException e) {
                LoggerFactory.getLogger(IbLink.class).debug("Cannot stop a pair of {}", adapter.name(), e);
            }
            traffic.fence();
        }
        if (toPeer != null) {
            handshake.reset(toPeer);
        }
        if (stopped) {
            adapter.links().setTimer(this, 0);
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
        if (traffic != null) {
            traffic.release();
        }
        handshake.close();
        completions.release(2 * depth);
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
