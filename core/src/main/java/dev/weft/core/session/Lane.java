package dev.weft.core.session;

import dev.weft.ConnectionPath;
import dev.weft.core.link.Channel;
import dev.weft.core.loop.LoopClock;
import dev.weft.core.loop.NoInline;
import dev.weft.core.memory.ApplicationBuffers;
import dev.weft.core.memory.BufferPool;
import dev.weft.core.memory.Chunk;
import dev.weft.core.wire.Frame;
import dev.weft.spi.RemoteMemoryLink;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One link of a session, and all that is forgotten with it: the frame that is being written, what its headers owe, and
 * its measurements. New frames may be written only while it is {@linkplain #isReady ready}, and end with {@link #flush}.
 */
final class Lane {
    /** Small frames gather in the worker's batch, and leave in one write with whatever follows them. */
    static final int BATCH_SIZE = 1024;

    private static final long STREAM = -1;
    private static final Consumer<Lane> WRITE_REST = NoInline.consumer(Lane::writeRest);

    final Channel channel;
    final ConnectionPath path;
    final LaneMeter meter;
    final @Nullable RemoteMemoryLink remoteMemory;
    /** The awake time at which the session took it. */
    final long since;

    /** 0 for the primary lane, which carries the stream; else its number among the rails. */
    final int rail;

    private final LoopClock clock;
    private final ByteBuffer batch;
    private @Nullable LaneWindow window;
    private @Nullable LanePulse pulse;
    private boolean sharesTransfers;
    private long headers;
    private long writtenAtReport;
    private long arrivedAtReport;
    private boolean attached;
    /** For a dialler, a round trip on the empty link; for a listener, 0. */
    private long attachNanos;

    private long retransmitsSeen;

    // What the next headers say of the incoming direction.
    private long acknowledged;
    private long limit;
    private int standingFlags;
    private long arrived;
    private long announcedArrived;
    private boolean answerDue;
    private boolean askDue;
    private boolean announced;

    // The rest of a frame that the link has taken only in part.
    private @Nullable Chunk rest;
    private int restIndex;
    private int restLength;
    /** The id of the transfer that the frame is a piece of, or {@link #STREAM}. */
    private long restTransfer;
    /** What {@link FileLeases} said of that piece. */
    private int restMark;

    Lane(Channel channel, ConnectionPath path, int rail, LoopClock clock, ByteBuffer batch) {
        this.rail = rail;
        this.clock = clock;
        this.channel = channel;
        this.path = path;
        this.remoteMemory = channel.remoteMemory();
        this.meter = new LaneMeter(clock);
        this.since = clock.awake();
        this.batch = batch;
    }

    /** Returns whether both ends know that it carries the session. */
    boolean isAttached() {
        return attached;
    }

    void onAttached() {
        attached = true;
        attachNanos = clock.awake() - since;
    }

    boolean isReady() {
        return rest == null && !channel.isBlocked();
    }

    /** Returns the place in the stream beyond which nothing may be freed, because the link has yet to read it. */
    long pinned() {
        if (rest != null && restTransfer == STREAM) {
            return rest.offset + restIndex - rest.start;
        }
        return rest == null || sharesTransfers ? Long.MAX_VALUE : restTransfer;
    }

    /** Says that another lane may complete a transfer of which this one is still writing a piece. */
    void shareTransfers() {
        sharesTransfers = true;
    }

    boolean sharesTransfers() {
        return sharesTransfers;
    }

    /** Returns whether the link has no more use for the frames up to this {@linkplain LaneMeter#written count}. */
    boolean isPast(long written) {
        return channel.isClosed() || (meter.seen() >= written && (rest == null || meter.written() > written));
    }

    /** Returns its window, which is made when pieces are first paced. */
    LaneWindow window() {
        if (window == null) {
            window = new LaneWindow(meter, clock, attachNanos);
        }
        return window;
    }

    /** Returns its pulse, which is made when the session first has a rail. */
    LanePulse pulse() {
        if (pulse == null) {
            pulse = new LanePulse();
        }
        return pulse;
    }

    /** Takes what a header says that the peer has seen here. */
    void onHeader(int seen) throws ProtocolException {
        headers++;
        meter.onSeen(seen);
        if (window != null) {
            window.onSeen();
        }
    }

    /** Returns a number that rises whenever the link brings something. */
    long heard() {
        return headers + arrived;
    }

    /** Counts body bytes that the link has brought. */
    void onArrived(int count) {
        arrived += count;
        if (window != null) {
            window.onHeard(count);
        }
    }

    boolean hasUnreportedArrivals() {
        return arrived != announcedArrived;
    }

    /** Sets what the next headers say of the incoming direction. */
    void advertise(long acknowledged, long limit, int flags) {
        this.acknowledged = acknowledged;
        this.limit = limit;
        this.standingFlags = flags;
    }

    /** Returns whether a header has left since the last call. */
    boolean takeAnnounced() {
        boolean was = announced;
        announced = false;
        return was;
    }

    /** Makes a header due even if there is no data; {@code ask} also asks the peer for one. */
    void oweHeader(boolean ask) {
        answerDue = true;
        askDue |= ask;
    }

    boolean owesHeader() {
        return answerDue;
    }

    /** Writes a frame without a body. Control frames need not wait for a blocked link, only for the end of a frame. */
    void writeControl(int type, int flags) {
        addHeader(type, flags, 0);
    }

    void writeControl(int type, byte[] body) {
        addHeader(type, 0, body.length);
        if (body.length <= batch.remaining()) {
            batch.put(body);
        } else {
            sendBatch();
            channel.send(ByteBuffer.wrap(body));
        }
    }

    void writeAdmit(long transfer, int round, int offset, int count) {
        Frame.putTransfer(batch, addHeader(Frame.ADMIT, 0, 0), transfer, offset, round, count);
    }

    /** Writes a short stretch of the stream by way of the batch. */
    void copyData(Chunk chunk, long place, int length, int flags) {
        addHeader(Frame.DATA, flags, length);
        batch.put(batch.position(), chunk.data, chunk.indexOf(place), length).position(batch.position() + length);
    }

    /** Writes a stretch of the stream from where it lies. */
    void writeData(Chunk chunk, long place, int length, int flags) {
        sendBatch();
        // The header briefly replaces the bytes before the data, so that both go in one write without a copy.
        ByteBuffer data = chunk.data;
        int index = chunk.indexOf(place);
        int at = index - Frame.HEADER_SIZE;
        long first = data.getLong(at);
        long second = data.getLong(at + 8);
        long third = data.getLong(at + 16);
        putHeader(data, at, Frame.DATA, flags, length);
        writeWithHead(chunk, at, index, length, STREAM);
        data.putLong(at, first).putLong(at + 8, second).putLong(at + 16, third);
    }

    void writePiece(OutboundTransfer transfer, Chunk chunk, int offset, int length, int flags, int mark) {
        if (chunk.isBorrowed()) {
            ApplicationBuffers.check(chunk.data);
        }
        Frame.putTransfer(batch, addHeader(Frame.PIECE, flags, length), transfer.id, offset, transfer.round, mark);
        restMark = mark;
        transfer.marks.note(this);
        int index = chunk.indexOf(offset);
        int headSize = batch.position();
        if (!chunk.isBorrowed() && index == chunk.start && headSize <= BufferPool.HEADROOM) {
            chunk.data.put(index - headSize, batch, 0, headSize);
            batch.clear();
            writeWithHead(chunk, index - headSize, index, length, transfer.id);
        } else {
            keep(chunk, index, length, transfer.id);
            WRITE_REST.accept(this);
        }
    }

    /** Goes on with a frame that the link took only in part. */
    void resume() {
        if (rest != null && !channel.isBlocked()) {
            if (rest.isBorrowed()) {
                ApplicationBuffers.check(rest.data);
            }
            WRITE_REST.accept(this);
        }
    }

    /** Hands the rest of the current frame to the channel as a copy, so that another frame can follow it. */
    void finishFrame() {
        if (rest != null) {
            if (rest.isBorrowed()) {
                ApplicationBuffers.check(rest.data);
            }
            channel.send(
                    rest.file != null
                            ? FilePieces.read(rest.file, restIndex, restLength)
                            : rest.view(restIndex, restIndex + restLength));
            rest = null;
        }
    }

    void flush() {
        sendBatch();
        channel.flush();
    }

    /** Returns how many packets the link has repeated since the last call. */
    long newRetransmits() {
        long before = retransmitsSeen;
        retransmitsSeen = channel.wire().retransmits();
        return retransmitsSeen - before;
    }

    /** Counts bytes that the link has moved outside any frame, which also shows that it is alive. */
    void onMovedDirectly(int written, int read) {
        headers++;
        writtenAtReport -= written;
        arrivedAtReport -= read;
    }

    /** Returns how many body bytes have been written since the last call. */
    long newlyWritten() {
        long before = writtenAtReport;
        writtenAtReport = meter.written();
        return writtenAtReport - before;
    }

    /** Returns how many body bytes have arrived since the last call. */
    long newlyArrived() {
        long before = arrivedAtReport;
        arrivedAtReport = arrived;
        return arrived - before;
    }

    private void writeWithHead(Chunk chunk, int headIndex, int index, int length, long transfer) {
        ByteBuffer frame = chunk.view(headIndex, index + length);
        if (!channel.isBlocked()) {
            channel.write(frame);
        }
        int next = Math.max(index, frame.position());
        keep(chunk, next, index + length - next, transfer);
        if (frame.position() < index) {
            channel.send(frame.limit(index));
        }
    }

    private void writeRest() {
        Chunk chunk = Objects.requireNonNull(rest);
        if (chunk.file != null) {
            sendBatch();
            int written = FilePieces.write(channel, chunk.file, restIndex, restLength, restMark);
            keep(chunk, restIndex + written, restLength - written, restTransfer);
            return;
        }
        ByteBuffer body = chunk.view(restIndex, restIndex + restLength);
        if (chunk.isBorrowed() && !channel.isBlocked()) {
            channel.writeBorrowed(batch.flip(), body);
            batch.compact();
        }
        sendBatch();
        if (!chunk.isBorrowed() && !channel.isBlocked()) {
            channel.write(body);
        }
        keep(chunk, body.position(), body.remaining(), restTransfer);
        if (chunk.isBorrowed()) {
            // A link that has choked on the buffer is not at fault.
            ApplicationBuffers.check(chunk.data);
        }
    }

    private void keep(Chunk chunk, int index, int length, long transfer) {
        if (length > 0) {
            rest = chunk;
            restIndex = index;
            restLength = length;
            restTransfer = transfer;
        } else if (rest != null) {
            rest = null;
        }
    }

    private void sendBatch() {
        if (batch.position() > 0) {
            try {
                channel.send(batch.flip());
            } finally {
                batch.clear();
            }
        }
    }

    /** Adds a header to the batch, with room for a short body behind it, and returns where it is. */
    private int addHeader(int type, int flags, int length) {
        if (batch.remaining() < BATCH_SIZE / 4) {
            sendBatch();
        }
        int at = batch.position();
        putHeader(batch, at, type, flags, length);
        batch.position(at + Frame.headerSize(type));
        return at;
    }

    private void putHeader(ByteBuffer out, int index, int type, int flags, int length) {
        int all = flags | standingFlags | (askDue ? Frame.ACK_NOW : 0);
        Frame.putHeader(out, index, type, all, length, acknowledged, limit, (int) arrived);
        meter.onWritten(type == Frame.DATA || type == Frame.PIECE ? length : 0, (all & Frame.ACK_NOW) != 0);
        announcedArrived = arrived;
        answerDue = false;
        askDue = false;
        announced = true;
    }
}
