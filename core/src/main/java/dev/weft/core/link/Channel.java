package dev.weft.core.link;

import dev.weft.core.loop.NoInline;
import dev.weft.core.loop.Timers.Timer;
import dev.weft.core.tls.Tls;
import dev.weft.core.tls.TlsLink;
import dev.weft.core.wire.FrameHeader;
import dev.weft.core.wire.FrameParser;
import dev.weft.core.wire.Preamble;
import dev.weft.spi.BorrowingLink;
import dev.weft.spi.FileLink;
import dev.weft.spi.LinkHandler;
import dev.weft.spi.RemoteMemoryLink;
import dev.weft.spi.StreamLink;
import dev.weft.spi.TransportException;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.security.cert.X509Certificate;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A link that carries frames, for one owner at a time: first a handshake, then a session. Worker's thread only. */
public final class Channel implements LinkHandler {
    private static final Logger LOG = LoggerFactory.getLogger(Channel.class);
    private static final long LINGER_NANOS = TimeUnit.SECONDS.toNanos(1);
    /** After a failed write, how long input is still read: it may hold the peer's reason. */
    private static final long LAST_WORDS_NANOS = TimeUnit.MILLISECONDS.toNanos(20);
    /** About what an idle link takes of the heap. */
    private static final int LINK_BYTES = 3 << 10;

    private static final BiConsumer<Channel, ByteBuffer> SEND = NoInline.biConsumer(Channel::writeOrKeep);

    /** Takes a channel's events. None comes from inside a call that writes or closes. */
    public interface Owner extends FrameParser.Sink {
        /** Returns the name or address that the TLS certificate of a dialled peer must have; empty for any. */
        default String dialledHost() {
            return "";
        }

        /** Says that frames can be sent. */
        default void onReady() {}

        /** Says that the channel is no longer {@link #isBlocked blocked}. */
        default void onWritable() {}

        /** Says that the channel has ended; by a {@link ProtocolException} if the peer broke the rules. */
        void onLost(IOException cause);

        /** Like {@link LinkHandler#receiveTarget}, for at most {@code limit} bytes of stream data. */
        default @Nullable ByteBuffer receiveTarget(int limit) {
            return null;
        }

        default void onTargetFilled(int count) throws ProtocolException {}
    }

    /** How far a dial has come. */
    public enum Progress {
        SILENT,
        HOST_ANSWERED,
        PEER_ANSWERED
    }

    /** Says that a link ended in the middle of a frame. */
    static final class CutException extends IOException {
        private static final long serialVersionUID = 1;

        CutException(IOException cause) {
            super("the link was cut in the middle of a frame: " + describe(cause), cause);
        }
    }

    static final Owner NOBODY = new Owner() {
        @Override
        public void onFrame(int type, int flags, byte[] body) {}

        @Override
        public void onLost(IOException cause) {}
    };

    private final OpenPort port;
    private final StreamLink wire;
    private final Timer ending;
    private final long footprint;
    private FrameParser parser;
    private StreamLink link;
    private Owner owner;
    private Progress progress = Progress.SILENT;
    private @Nullable ByteBuffer unwritten;
    private @Nullable ByteBuffer heldBack;
    private @Nullable Runnable whenWritten;
    private @Nullable Runnable whenClosed;
    /** Why the link is about to be given up. */
    private @Nullable Throwable failure;

    private boolean hasLostInput;
    private boolean blocked;
    private boolean lingering;
    private boolean hasMoved;
    private boolean closed;

    Channel(OpenPort port, StreamLink wire, Owner owner, FrameParser parser) {
        this.port = port;
        this.wire = wire;
        this.link = wire;
        this.owner = owner;
        this.parser = parser;
        this.ending = port.loop().timers().create(this::end);
        this.footprint = (long) LINK_BYTES + wire.footprint();
        port.channels().add(this);
        port.memory().chargeFixed(footprint);
    }

    /** Returns a failure's message, or its type if it has none. */
    public static String describe(Throwable cause) {
        String message = cause.getMessage();
        return message == null ? cause.toString() : message;
    }

    public Owner owner() {
        return owner;
    }

    public void handTo(Owner owner) {
        this.owner = owner;
        parser.redirect(owner);
    }

    /** Returns the fields of the frame that is being read. */
    public FrameHeader header() {
        return parser.header();
    }

    /** Drops whatever else arrives, and allocates nothing. */
    public void stopReading() {
        parser.stop();
    }

    /** Drops the owner and whatever else arrives, and leaves the link open. */
    public void mute() {
        handTo(NOBODY);
        parser.stop();
    }

    public OpenPort port() {
        return port;
    }

    /** Returns the plugin's link, for its names and counters. */
    public StreamLink wire() {
        return wire;
    }

    /** Returns the plugin's link if it reaches the peer's memory, and so never under TLS, which that would bypass. */
    public @Nullable RemoteMemoryLink remoteMemory() {
        return link instanceof RemoteMemoryLink direct ? direct : null;
    }

    public Progress progress() {
        return progress;
    }

    /** Returns the chain that the peer has proved; empty without TLS. */
    public List<X509Certificate> peerCertificates() {
        return link instanceof TlsLink tls ? tls.peerCertificates() : List.of();
    }

    /** Returns whether a loss came from what the peer sent, rather than from its leaving. */
    public boolean isPeerAtFault(IOException cause) {
        return lingering || cause instanceof CutException || cause.getCause() instanceof SSLException;
    }

    /** Returns whether {@link #write} must wait for {@link Owner#onWritable}. */
    public boolean isBlocked() {
        return blocked;
    }

    /** Writes what the link takes, and advances the position. Only while not blocked. */
    public void write(ByteBuffer bytes) {
        try {
            link.write(bytes);
            blocked = bytes.hasRemaining();
        } catch (IOException | RuntimeException | Error e) {
            onWriteFailure(e);
        }
    }

    /** Like {@link #write} for {@code head} and then {@code body}, which stays unchanged until it is acknowledged. */
    public void writeBorrowed(ByteBuffer head, ByteBuffer body) {
        if (link instanceof BorrowingLink borrowing && body.isDirect()) {
            try {
                borrowing.writeBorrowed(head, body);
                blocked = head.hasRemaining() || body.hasRemaining();
            } catch (IOException | RuntimeException | Error e) {
                onWriteFailure(e);
            }
            return;
        }
        if (head.hasRemaining()) {
            write(head);
        }
        if (!blocked) {
            write(body);
        }
    }

    public boolean writesFiles() {
        return link instanceof FileLink;
    }

    /** Like {@link #write} for a range of a file, if it {@link #writesFiles}. Returns how many bytes the link took. */
    public int writeFile(FileChannel file, long position, int length) {
        // An interrupt that is already pending would close the application's file.
        boolean wasInterrupted = Thread.interrupted();
        try {
            int written = ((FileLink) link).writeFile(file, position, length);
            blocked = written < length;
            return written;
        } catch (IOException | RuntimeException | Error e) {
            onWriteFailure(e);
            return 0;
        } finally {
            if (wasInterrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    /** Ends a batch of writes. */
    public void flush() {
        if (!closed && failure == null) {
            try {
                link.flush();
            } catch (IOException | RuntimeException | Error e) {
                onWriteFailure(e);
            }
        }
    }

    /** Sends all of {@code bytes}, keeping a copy of what the link does not take now. */
    public void send(ByteBuffer bytes) {
        SEND.accept(this, bytes);
    }

    private void writeOrKeep(ByteBuffer bytes) {
        ByteBuffer first = heldBack;
        if (first != null) {
            heldBack = null;
            send(join(first, bytes));
            return;
        }
        if (!blocked) {
            write(bytes);
            flush();
        }
        if (bytes.hasRemaining() && !closed) {
            ByteBuffer before = unwritten == null ? ByteBuffer.allocate(0) : unwritten;
            keepUnwritten(join(before, bytes));
        }
    }

    /** Drops the owner, and closes once the peer has, or after a second: closing at once might lose the last frames. */
    public void linger() {
        if (!closed && !lingering) {
            lingering = true;
            mute();
            endIn(LINGER_NANOS);
        }
    }

    /** Refuses an accepted channel before its handshake, and without keeping its descriptor. */
    public void turnAway() {
        if (hasMoved) {
            close(); // The preamble that could say why has been sent.
            return;
        }
        linger();
        port.execute(() -> {
            send(Preamble.of(port.tls().isPresent(), true));
            endIn(LAST_WORDS_NANOS);
        });
    }

    /**
     * Takes an accepted channel off this worker, which then counts it as closed. Only outside its own events, before any
     * frame has been sent, and if the port has a {@linkplain OpenPort#handOverType type} to hand over to.
     */
    public MovingChannel leave() throws IOException {
        try {
            if (blocked || lingering || !isReadable()) {
                throw new IOException("the link has failed");
            }
            TlsLink tls = link instanceof TlsLink secured ? secured : null;
            MovingChannel moving =
                    new MovingChannel(port.name(), port.handOverPort().release(wire), parser, tls);
            parser.redirect(NOBODY);
            parser = new FrameParser(NOBODY);
            link = wire;
            if (tls != null) {
                tls.leaveWorker();
            }
            return moving;
        } finally {
            close();
        }
    }

    /** Carries on where a channel that has left another worker stopped, and returns what takes the wire's events. */
    LinkHandler resume(@Nullable TlsLink tls) {
        hasMoved = true;
        progress = Progress.PEER_ANSWERED;
        if (tls == null) {
            return this;
        }
        port.tls().orElseThrow().move(tls, wire, this, port.loop(), port.memory());
        link = tls;
        return tls;
    }

    /** Runs {@code action} when the link has been closed, at once if it has. It replaces an earlier action. */
    public void whenClosed(Runnable action) {
        if (closed) {
            action.run();
        } else {
            whenClosed = action;
        }
    }

    /** Ends the link at once. The owner hears nothing more. */
    public void close() {
        if (closed) {
            return;
        }
        closed = true;
        blocked = true;
        keepUnwritten(null);
        mute();
        port.channels().remove(this);
        port.memory().chargeFixed(-footprint);
        ending.cancel();
        try {
            link.close();
        } catch (RuntimeException e) {
            LOG.warn("Transport {} failed to close a link", port.name(), e);
        }
        if (whenClosed != null) {
            whenClosed.run();
        }
    }

    public boolean isClosed() {
        return closed;
    }

    boolean isLingering() {
        return lingering;
    }

    void reached(Progress progress) {
        this.progress = progress;
    }

    /** Keeps {@code bytes} for the next {@link #send} or {@link #sendHeldBack}, before which nothing else may be written. */
    void sendWithNext(ByteBuffer bytes) {
        heldBack = bytes;
    }

    void sendHeldBack() {
        if (heldBack != null) {
            send(ByteBuffer.allocate(0));
        }
    }

    void whenWritten(Runnable action) {
        if (blocked) {
            whenWritten = action;
        } else {
            action.run();
        }
    }

    LinkHandler secure(Tls tls, boolean dialler) {
        TlsLink secured = tls.wrap(wire, dialler, owner.dialledHost(), this, port.loop(), port.memory());
        link = secured;
        return secured;
    }

    void failAfterWriting(IOException cause) {
        Owner told = owner;
        linger();
        told.onLost(cause);
    }

    /** Returns false once bytes may have been lost, since what follows them would be misread. */
    boolean isReadable() {
        return !hasLostInput && !port.hasFault();
    }

    /** Gives the link up for what interrupted its reading. It allocates nothing, since the heap may be full. */
    void onFault(Throwable cause) {
        hasLostInput = true;
        onWriteFailure(cause);
    }

    private static ByteBuffer join(ByteBuffer first, ByteBuffer second) {
        return ByteBuffer.allocate(first.remaining() + second.remaining())
                .put(first)
                .put(second)
                .flip();
    }

    private void onWriteFailure(Throwable cause) {
        blocked = true;
        if (failure == null) {
            failure = cause;
            endIn(LAST_WORDS_NANOS);
        }
    }

    private void keepUnwritten(@Nullable ByteBuffer bytes) {
        port.memory()
                .chargeLink((bytes == null ? 0 : bytes.capacity()) - (unwritten == null ? 0 : unwritten.capacity()));
        unwritten = bytes;
    }

    private void endIn(long nanos) {
        if (!closed) {
            ending.startAwake(nanos);
        }
    }

    private void end() {
        if (failure == null || lingering) {
            close();
        } else if (failure instanceof IOException cause) {
            onFailed(cause);
        } else {
            if (hasLostInput) {
                LOG.error("A {} link failed while it was read", port.name(), failure);
            }
            onFailed(new IOException(failure));
        }
    }

    @Override
    public void onConnected() {
        owner.onReady();
    }

    @Override
    public void onBytes(ByteBuffer bytes) {
        try {
            parser.parse(bytes);
        } catch (ProtocolException e) {
            failAfterWriting(e);
        }
    }

    @Override
    public @Nullable ByteBuffer receiveTarget() {
        int left = parser.dataLeft();
        return left > 0 ? owner.receiveTarget(left) : null;
    }

    @Override
    public void onTargetFilled(int count) {
        try {
            owner.onTargetFilled(count);
            parser.skipData(count);
        } catch (ProtocolException e) {
            failAfterWriting(e);
        }
    }

    @Override
    public void onWritable() {
        if (closed || failure != null) {
            return;
        }
        blocked = false;
        ByteBuffer rest = unwritten;
        if (rest != null) {
            write(rest);
            flush();
            if (blocked) {
                return;
            }
            keepUnwritten(null);
        }
        Runnable action = whenWritten;
        whenWritten = null;
        if (action != null) {
            action.run();
        }
        owner.onWritable();
    }

    @Override
    public void onFailed(IOException cause) {
        Owner told = owner;
        close();
        if (cause instanceof ProtocolException) {
            // The plugin's own protocol was broken, not the session's, so only this link is lost.
            told.onLost(new TransportException(describe(cause), "", cause));
        } else {
            told.onLost(parser.isInsideFrame() ? new CutException(cause) : cause);
        }
    }
}
