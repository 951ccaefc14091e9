package dev.weft.core.tls;

import dev.weft.core.memory.MemoryBudget;
import dev.weft.spi.LinkHandler;
import dev.weft.spi.PortContext;
import dev.weft.spi.StreamLink;
import dev.weft.spi.TransportException;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.security.cert.X509Certificate;
import java.util.Arrays;
import java.util.List;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLEngineResult;
import javax.net.ssl.SSLEngineResult.HandshakeStatus;
import javax.net.ssl.SSLEngineResult.Status;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A link that encrypts, and the handler of the link beneath it. Worker's thread only. */
public final class TlsLink implements StreamLink, LinkHandler {
    private static final Logger LOG = LoggerFactory.getLogger(TlsLink.class);
    private static final ByteBuffer NOTHING = ByteBuffer.allocate(0);
    private static final int MAX_UNREAD_BYTES = 120 << 10;
    private static final int RECORD_LENGTH_OFFSET = 3;
    private static final int RECORD_HEADER_SIZE = 5;
    /**
     * So much of a link's first text goes in short records. The peer must hold a record until all of it has come, and has
     * not yet had a chance to slow this link, nor the thousands that may have started with it.
     */
    private static final int SHORT_RECORD_BYTES = 256 << 10;
    /** About what an established engine takes of the heap: half for itself, and half for the peer's certificates. */
    private static final int ENGINE_BYTES = 12 << 10;

    private final SSLEngine engine;
    private final PeerRules rules;
    private StreamLink wire;
    private LinkHandler above;
    private PortContext context;
    private Scratch scratch;
    private MemoryBudget memory;
    private List<X509Certificate> peerCertificates = List.of();
    private @Nullable ByteBuffer unread;
    private @Nullable ByteBuffer unwritten;
    private @Nullable IOException wireFailure;
    private int charged;
    private int shortRecordBytesLeft = SHORT_RECORD_BYTES;
    private boolean isComputing;
    private boolean isEstablished;
    private boolean owesWritable;
    private boolean hasEnded;

    TlsLink(
            SSLEngine engine,
            PeerRules rules,
            StreamLink wire,
            LinkHandler above,
            PortContext context,
            Scratch scratch,
            MemoryBudget memory) {
        this.engine = engine;
        this.rules = rules;
        this.wire = wire;
        this.above = above;
        this.context = context;
        this.scratch = scratch;
        this.memory = memory;
        memory.chargeFixed(ENGINE_BYTES);
    }

    /** Stops counting against this worker's node, and keeps all that {@link Tls#move} needs. */
    public void leaveWorker() {
        memory.chargeFixed(-ENGINE_BYTES);
        memory.chargeLink(-charged);
        charged = 0;
    }

    void joinWorker(StreamLink wire, LinkHandler above, PortContext context, Scratch scratch, MemoryBudget memory) {
        this.wire = wire;
        this.above = above;
        this.context = context;
        this.scratch = scratch;
        this.memory = memory;
        memory.chargeFixed(ENGINE_BYTES);
        recount();
    }

    /** Returns the chain that the peer proved, its own certificate first; empty until the handshake is done. */
    public List<X509Certificate> peerCertificates() {
        return peerCertificates;
    }

    /** Starts the handshake. The handler above hears {@code onConnected} once it is done. */
    @Override
    public void onConnected() {
        try {
            engine.beginHandshake();
            advance();
        } catch (IOException e) {
            fail(e);
        }
    }

    @Override
    public void onBytes(ByteBuffer bytes) {
        if (hasEnded || extendsPartialRecord(bytes)) {
            return;
        }
        ByteBuffer records = scratch.received.clear();
        if (unread != null) {
            records.put(unread);
            scratch.give(unread);
            unread = null;
        }
        try {
            while (true) {
                int count = Math.min(bytes.remaining(), records.remaining());
                records.put(records.position(), bytes, bytes.position(), count);
                bytes.position(bytes.position() + count);
                decrypt(records.position(records.position() + count).flip());
                if (records.remaining() > MAX_UNREAD_BYTES && !hasEnded) {
                    throw new TransportException(
                            "the peer sent more than " + MAX_UNREAD_BYTES + " bytes ahead of the TLS handshake", "");
                }
                if (hasEnded || !bytes.hasRemaining()) {
                    break;
                }
                records.compact();
            }
            if (records.hasRemaining() && !hasEnded) {
                unread = scratch.copyOf(records, firstRecordSize(records));
            }
            recount();
        } catch (IOException e) {
            fail(e);
        }
    }

    /** Appends bytes that still leave the record incomplete, so that a link of small packets copies each only once. */
    private boolean extendsPartialRecord(ByteBuffer bytes) {
        if (unread == null || !isEstablished) {
            return false;
        }
        int size = unread.limit() + bytes.remaining();
        if (size > unread.capacity() || size >= firstRecordSize(unread)) {
            return false;
        }
        unread.position(unread.limit()).limit(size).put(bytes).flip();
        return true;
    }

    /** Returns the size of the record at the position, or 0 if its header is incomplete. */
    private static int firstRecordSize(ByteBuffer records) {
        return records.remaining() < RECORD_HEADER_SIZE
                ? 0
                : RECORD_HEADER_SIZE + records.getChar(records.position() + RECORD_LENGTH_OFFSET);
    }

    /** Consumes the whole records, and hands all their text up at once. */
    private void decrypt(ByteBuffer records) throws IOException {
        ByteBuffer plain = scratch.plain.clear();
        try {
            while (records.hasRemaining() && !isComputing && !hasEnded) {
                SSLEngineResult result = unwrap(records, plain);
                if (result.getStatus() == Status.CLOSED) {
                    throw new EOFException("the peer closed the link");
                }
                if (result.getHandshakeStatus() != HandshakeStatus.NOT_HANDSHAKING) {
                    advance();
                }
                if (result.bytesConsumed() == 0) {
                    break;
                }
            }
        } finally {
            // What came before a bad record is authentic, and may be the peer's last words.
            if (plain.position() > 0 && !hasEnded) {
                above.onBytes(plain.flip());
            }
        }
    }

    private SSLEngineResult unwrap(ByteBuffer records, ByteBuffer plain) throws SSLException {
        try {
            return engine.unwrap(records, plain);
        } catch (RuntimeException e) {
            throw new SSLException(e);
        }
    }

    /** Does what the engine asks for, until it needs the peer or a helper thread. */
    private void advance() throws IOException {
        while (!hasEnded && !isComputing) {
            switch (engine.getHandshakeStatus()) {
                case NEED_TASK -> compute(engine.getDelegatedTask());
                case NEED_WRAP -> sendOwnRecords();
                case NOT_HANDSHAKING, FINISHED -> {
                    establish();
                    return;
                }
                case NEED_UNWRAP, NEED_UNWRAP_AGAIN -> {
                    return;
                }
            }
        }
    }

    private void compute(Runnable task) {
        if (isEstablished) {
            task.run();
            return;
        }
        // Signatures take milliseconds and a trust manager may block, while other connections wait for this worker.
        isComputing = true;
        context.executeBlocking(() -> {
            try {
                task.run();
            } finally {
                context.execute(this::onComputed);
            }
        });
    }

    private void onComputed() {
        isComputing = false;
        try {
            advance();
        } catch (IOException e) {
            fail(e);
        }
        onBytes(NOTHING.duplicate());
        if (wireFailure != null) {
            onFailed(wireFailure);
        }
    }

    private void establish() throws IOException {
        if (!isEstablished) {
            peerCertificates = Arrays.stream(engine.getSession().getPeerCertificates())
                    .map(X509Certificate.class::cast)
                    .toList();
            try {
                // A supplied context has its own trust manager, which knows nothing of these.
                rules.checkDates(peerCertificates.get(0));
                rules.checkNames(peerCertificates.get(0));
            } catch (Refusal refusal) {
                throw new SSLException(refusal);
            }
            isEstablished = true;
            above.onConnected();
        }
    }

    /** Sends handshake messages, key updates and alerts, behind whatever the wire has not taken yet. */
    private void sendOwnRecords() throws IOException {
        ByteBuffer batch = scratch.takeBatch();
        SSLEngineResult result;
        do {
            result = wrap(NOTHING, batch);
        } while (result.getStatus() == Status.OK && result.getHandshakeStatus() == HandshakeStatus.NEED_WRAP);
        batch.flip();
        if (unwritten == null) {
            send(batch);
            wire.flush();
        } else if (unwritten.remaining() > 2 * batch.capacity()) {
            throw new TransportException("the peer asks for TLS messages, but does not read them", "");
        } else {
            unwritten = ByteBuffer.allocate(unwritten.remaining() + batch.remaining())
                    .put(unwritten)
                    .put(batch)
                    .flip();
            scratch.give(batch);
            recount();
        }
        if (result.getStatus() == Status.CLOSED) {
            throw new IOException("TLS has ended on this link");
        }
    }

    private SSLEngineResult wrap(ByteBuffer plain, ByteBuffer batch) throws SSLException {
        try {
            return engine.wrap(plain, batch);
        } catch (RuntimeException e) {
            throw new SSLException(e);
        }
    }

    private SSLEngineResult wrapShort(ByteBuffer plain, ByteBuffer batch) throws SSLException {
        int limit = plain.limit();
        try {
            plain.limit(plain.position() + Math.min(plain.remaining(), Scratch.SHORT_TEXT_SIZE));
            SSLEngineResult result = wrap(plain, batch);
            shortRecordBytesLeft -= result.bytesConsumed();
            return result;
        } finally {
            plain.limit(limit);
        }
    }

    @Override
    public void write(ByteBuffer bytes) throws IOException {
        if (!isEstablished || hasEnded) {
            throw new IOException("the TLS link to " + remoteAddress() + " is not open");
        }
        while (bytes.hasRemaining() && unwritten == null) {
            ByteBuffer batch = scratch.takeBatch();
            // What the wire does not take must be kept, so little is encrypted ahead when memory is short.
            boolean mayBatch = memory.hasRoomForLinks();
            do {
                SSLEngineResult result = shortRecordBytesLeft > 0 ? wrapShort(bytes, batch) : wrap(bytes, batch);
                if (result.getStatus() != Status.OK || result.bytesProduced() == 0) {
                    throw new IOException("TLS has ended on this link");
                }
            } while (mayBatch && bytes.hasRemaining() && batch.remaining() >= Scratch.RECORD_SIZE);
            send(batch.flip());
        }
        owesWritable |= bytes.hasRemaining();
    }

    private void send(ByteBuffer records) throws IOException {
        unwritten = null;
        try {
            wire.write(records);
        } catch (IOException e) {
            scratch.give(records);
            throw e;
        }
        if (records.hasRemaining() && (memory.hasRoomForLinks() || records.capacity() <= 2 * records.remaining())) {
            unwritten = records;
        } else {
            if (records.hasRemaining()) {
                unwritten =
                        ByteBuffer.allocate(records.remaining()).put(records).flip();
            }
            scratch.give(records);
        }
        recount();
    }

    /** Tells the budget what the link's own buffers take. */
    private void recount() {
        int held = (unread == null ? 0 : unread.capacity()) + (unwritten == null ? 0 : unwritten.capacity());
        if (held != charged) {
            memory.chargeLink(held - charged);
            charged = held;
        }
    }

    @Override
    public void flush() throws IOException {
        wire.flush();
    }

    @Override
    public void onWritable() {
        if (unwritten != null) {
            try {
                send(unwritten);
                wire.flush();
            } catch (IOException e) {
                fail(e);
            }
        }
        if (unwritten == null && owesWritable && !hasEnded) {
            owesWritable = false;
            above.onWritable();
        }
    }

    @Override
    public void onFailed(IOException cause) {
        // Records that are still unread may hold the alert that explains it.
        wireFailure = cause;
        if (!isComputing) {
            fail(cause);
        }
    }

    private void fail(IOException cause) {
        if (hasEnded) {
            return;
        }
        IOException explained = cause;
        if (cause instanceof SSLException) {
            explained = TlsFailures.explain(cause, isEstablished);
            sendAlert();
        } else if (!isEstablished && !(cause instanceof TransportException)) {
            explained = TlsFailures.cutShort(cause);
        }
        end();
        above.onFailed(explained);
    }

    private void sendAlert() {
        try {
            engine.closeOutbound();
            sendOwnRecords();
        } catch (IOException e) {
            LOG.trace("TLS to {} ends", remoteAddress(), e);
        }
    }

    private void end() {
        if (!hasEnded) {
            hasEnded = true;
            memory.chargeFixed(-ENGINE_BYTES);
        }
        unread = null;
        unwritten = null;
        recount();
    }

    @Override
    public void close() {
        end();
        wire.close();
    }

    @Override
    public String localDevice() {
        return wire.localDevice();
    }

    @Override
    public String localAddress() {
        return wire.localAddress();
    }

    @Override
    public String remoteAddress() {
        return wire.remoteAddress();
    }

    @Override
    public long retransmits() {
        return wire.retransmits();
    }
}
