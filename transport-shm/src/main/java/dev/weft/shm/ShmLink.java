package dev.weft.shm;

import dev.weft.Access;
import dev.weft.spi.BorrowingLink;
import dev.weft.spi.LinkHandler;
import dev.weft.spi.MemoryRange;
import dev.weft.spi.RemoteMemoryLink;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** An established link: a ring each way, and a socket that carries only wake-ups and the news of the peer's end. */
final class ShmLink implements BorrowingLink, RemoteMemoryLink {
    static final String PEER_GONE = "the peer has closed the link, or its process has ended";

    private static final Logger LOG = LoggerFactory.getLogger(ShmLink.class);
    private static final int MAX_RECORDS_PER_POLL = 64;
    private static final int MAX_BYTES_PER_POLL = 128 * 1024;

    /** Whether the port polls this link. If not, the link has asked for the doorbell. */
    boolean isPolled;

    /** Whether bytes have moved since the port last cleared this. */
    boolean wasActive;

    /** Whether the port calls {@link #sweep}. */
    boolean isSwept;

    private final ShmPort port;
    private final Segment segment;
    private final int side;
    private final RingBudget.Share writerShare;
    private final RingBudget.Share readerShare;
    private final RingWriter writer;
    private final RingReader reader;
    private final Doorbell doorbell;
    private final String localAddress;
    private final String remoteAddress;
    private @Nullable LinkHandler handler;
    private @Nullable Lender lender;
    private @Nullable Borrower borrower;
    private @Nullable Grants grants;
    private @Nullable MappedWindows windows;
    private boolean wantsRoom;
    private boolean isBacklogged;
    private boolean isPeerGone;
    private boolean isLending;
    private boolean isClosed;

    /** Takes over {@code segment}, {@code socket} and a link that the transport has admitted. */
    ShmLink(ShmPort port, Segment segment, int side, SocketChannel socket, String localAddress, String remoteAddress) {
        this.port = port;
        this.segment = segment;
        this.side = side;
        Runnable onBusy = () -> port.startSweeping(this);
        this.writerShare = port.transport.ringBudget.newShare(onBusy);
        this.readerShare = port.transport.ringBudget.newShare(onBusy);
        this.writer = new RingWriter(segment, side, writerShare);
        this.reader = new RingReader(segment, 1 - side, readerShare);
        this.doorbell = new Doorbell(segment, side, socket, port.scratch);
        this.localAddress = localAddress;
        this.remoteAddress = remoteAddress;
        port.opened(this);
    }

    /** Starts to deliver, unless the link has been closed already. */
    void start(LinkHandler newHandler) {
        if (!isClosed) {
            handler = newHandler;
            activate();
        }
    }

    @Override
    public void write(ByteBuffer bytes) throws IOException {
        if (isClosed) {
            throw new ClosedChannelException();
        }
        int length = bytes.remaining();
        wantsRoom |= !writer.write(bytes);
        doorbell.announce(Doorbell.DATA);
        if (!wantsRoom) {
            writer.prepare(length);
        }
        activate();
    }

    @Override
    public void writeBorrowed(ByteBuffer head, ByteBuffer body) throws IOException {
        if (isClosed) {
            throw new ClosedChannelException();
        }
        wantsRoom |= !(writer.write(head) && (lendOut(body) || writer.write(body)));
        doorbell.announce(Doorbell.DATA);
        activate();
    }

    private boolean lendOut(ByteBuffer body) throws IOException {
        SharedBlock.Place place = body.remaining() < Lender.SMALLEST_LOAN ? null : SharedBlock.placeOf(body);
        if (place == null) {
            return false;
        }
        if (lender == null) {
            lender = new Lender(segment, side, writer);
        }
        port.startSweeping(this);
        return lender.lend(place, body);
    }

    @Override
    public Optional<Exposure> expose(MemoryRange memory, Access access, Consumer<byte[]> onReady) {
        if (isClosed || memory.allocation() == null || !(memory.allocation().source() instanceof SharedBlock block)) {
            return Optional.empty();
        }
        try {
            if (grants == null) {
                segment.sign(side);
                grants = new Grants();
            }
            return grants.expose(block, memory.offset(), onReady);
        } catch (IOException e) {
            LOG.debug("A region is not exposed to {}: {}", remoteAddress, e.getMessage());
            return Optional.empty();
        }
    }

    @Override
    public Optional<Window> attach(byte[] descriptor, long size, Access access) throws IOException {
        Grant grant = Grant.decode(descriptor, size);
        if (isClosed) {
            return Optional.empty();
        }
        try {
            if (windows == null) {
                windows = new MappedWindows(segment.processOf(1 - side), grant.gate(), this::activate);
            }
            return Optional.of(windows.attach(grant, size, access));
        } catch (IOException e) {
            LOG.debug("A region of {} is not mapped: {}", remoteAddress, e.getMessage());
            return Optional.empty();
        }
    }

    /** Takes the socket's readiness. */
    void onRing(SelectionKey key) {
        if (isClosed) {
            return;
        }
        if (!doorbell.answer()) {
            isPeerGone = true;
            key.cancel();
        }
        activate();
        poll();
    }

    private void activate() {
        wasActive = true;
        if (!isPolled && handler != null) {
            doorbell.wish(0);
            port.startPolling(this);
        }
    }

    int poll() {
        LinkHandler target = handler;
        if (target == null) {
            return 0;
        }
        int events = 0;
        if (hasLoan()) {
            events = fetch(target);
        } else if (reader.hasRecord()) {
            events = receive(target);
        } else if (isPeerGone) {
            fail(target, new EOFException(PEER_GONE));
            return 1;
        } else {
            isBacklogged = false;
        }
        if (wantsRoom && handler != null && writer.readerMoved()) {
            wantsRoom = false;
            target.onWritable();
            events++;
        }
        if (hasCopies() && !isPeerGone) {
            wasActive = true;
            events += Objects.requireNonNull(windows).poll();
        }
        return events;
    }

    private boolean hasLoan() {
        return borrower != null && borrower.hasLoan();
    }

    private int fetch(LinkHandler target) {
        wasActive = true;
        try {
            Objects.requireNonNull(borrower).step(target);
        } catch (IOException e) {
            fail(target, e);
        }
        return 1;
    }

    private boolean hasCopies() {
        return windows != null && windows.hasWork();
    }

    private int receive(LinkHandler target) {
        // Looking for a second record misses the cache, which would delay the reply to a lone one.
        int maxRecords = isBacklogged ? MAX_RECORDS_PER_POLL : 1;
        isBacklogged = true;
        wasActive = true;
        int records = 0;
        int bytes = 0;
        try {
            do {
                ByteBuffer payload = reader.take();
                records++;
                if (payload != null && reader.isNote()) {
                    if (borrower == null) {
                        borrower = new Borrower(port, segment, 1 - side);
                    }
                    borrower.onNote(payload);
                } else if (payload != null) {
                    bytes += payload.remaining();
                    lend(target, payload);
                    if (isClosed) {
                        break;
                    }
                }
                if (reader.report()) {
                    doorbell.announce(Doorbell.ROOM);
                }
            } while (records < maxRecords && bytes < MAX_BYTES_PER_POLL && !hasLoan() && reader.hasRecord());
        } catch (IOException e) {
            fail(target, e);
            records++;
        }
        return records;
    }

    private void lend(LinkHandler target, ByteBuffer payload) {
        isLending = true;
        try {
            target.onBytes(payload);
        } finally {
            isLending = false;
            if (isClosed) {
                segment.close();
            }
        }
    }

    /** Gives back the memory of rings that were not busy since the last call. Returns whether to call again. */
    boolean sweep() {
        LinkHandler target = handler;
        if (target == null) {
            return !isClosed;
        }
        boolean isReading = reader.sweep();
        boolean isWriting = !writer.sweep();
        boolean hasBlocks = lender != null && lender.hasBlocks();
        boolean shrinks = !isWriting && writer.isGrown();
        // Writing takes note of the reader's progress, which would hide it from a write that waits for room.
        if ((hasBlocks || shrinks) && !wantsRoom) {
            try {
                if (shrinks) {
                    writer.shrink();
                }
                if (lender != null) {
                    lender.sweep();
                }
            } catch (IOException e) {
                fail(target, e);
                return false;
            }
            doorbell.announce(Doorbell.DATA);
        }
        return isReading || isWriting || writer.isGrown() || hasBlocks;
    }

    private void fail(LinkHandler target, IOException cause) {
        close();
        target.onFailed(cause);
    }

    /** Asks for the doorbell. After a full fence, {@link #hasWork} tells whether it is safe to rely on it. */
    void arm() {
        if (!isClosed) {
            doorbell.wish(wantsRoom ? Doorbell.DATA | Doorbell.ROOM : Doorbell.DATA);
        }
    }

    void disarm() {
        if (!isClosed) {
            doorbell.wish(0);
        }
    }

    boolean hasWork() {
        return !isClosed
                && (isPeerGone
                        || hasCopies()
                        || hasLoan()
                        || reader.hasRecord()
                        || (wantsRoom && writer.readerMoved()));
    }

    boolean isClosed() {
        return isClosed;
    }

    @Override
    public String localDevice() {
        return ShmAddress.DEVICE;
    }

    @Override
    public String localAddress() {
        return localAddress;
    }

    @Override
    public String remoteAddress() {
        return remoteAddress;
    }

    @Override
    public int footprint() {
        return segment.footprint();
    }

    @Override
    public void close() {
        if (isClosed) {
            return;
        }
        isClosed = true;
        handler = null;
        writerShare.release();
        readerShare.release();
        if (lender != null) {
            lender.close();
        }
        if (borrower != null) {
            borrower.close();
        }
        if (windows != null) {
            windows.close();
        }
        if (grants != null) {
            grants.close();
        }
        doorbell.close();
        port.closed(this);
        port.transport.linkClosed();
        if (!isLending) {
            segment.close();
        }
    }
}
