package dev.weft.core.session;

import dev.weft.core.buffer.Chunk;
import dev.weft.core.wire.Frame;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Cuts a session's send buffer into frames for its link, within the peer's credit. */
final class Transmitter {
    /** Acknowledgements can leave only between frames, so a frame is not too long. */
    private static final int LONGEST_BORROWED = 1 << 20;

    private static final long LONGEST_UNASKED = 256 << 10;

    private final WorkerContext worker;
    private final SendBuffer buffer;
    private long sent;
    private long mostSent;
    private long credit;
    private long lastAsked;

    Transmitter(WorkerContext worker, SendBuffer buffer) {
        this.worker = worker;
        this.buffer = buffer;
    }

    long unsent() {
        return buffer.end() - sent;
    }

    /** Returns whether bytes have left, on any link, that the peer has not acknowledged. */
    boolean hasUnacknowledged() {
        return mostSent > buffer.acknowledged();
    }

    boolean lacksCredit() {
        return sent == credit && unsent() > 0;
    }

    /** Takes the figures of a peer's header, and returns whether they acknowledge something new. */
    boolean onHeader(long received, long limit) throws ProtocolException {
        credit = Math.max(credit, limit);
        if (received == buffer.acknowledged()) {
            return false;
        }
        if (received < buffer.acknowledged() || received > sent) {
            throw new ProtocolException("the peer acknowledged byte " + received + ", but only " + buffer.acknowledged()
                    + " to " + sent + " are open");
        }
        buffer.acknowledge(received);
        return true;
    }

    /** Starts again, on a new link, after what the peer holds. */
    void rewind(long received, long limit) throws ProtocolException {
        sent = mostSent;
        onHeader(received, limit);
        sent = received;
        lastAsked = received;
    }

    /** Writes all that credit and the link allow. */
    void transmit(Lane lane, long bufferLimit) {
        while (!lane.channel.isBlocked()) {
            if (lane.frameLeft > 0) {
                continueFrame(lane);
            } else if (sent < Math.min(buffer.end(), credit)) {
                startFrame(lane, bufferLimit);
            } else {
                if (lane.owesHeader()) {
                    signal(lane, Frame.DATA, 0);
                }
                break;
            }
        }
        lane.channel.flush();
    }

    /** Sends a frame without a body. Only between frames. */
    void signal(Lane lane, int type, int flags) {
        ByteBuffer header = worker.header();
        lane.putHeader(header, 0, type, flags, 0);
        lane.channel.send(header);
    }

    /** Copies the rest of the current frame to the channel, so that another frame can follow it. */
    void finishFrame(Lane lane) {
        while (lane.frameLeft > 0) {
            ByteBuffer rest = restOfFrame(lane);
            advance(lane, rest.remaining());
            lane.channel.send(rest);
        }
    }

    private void startFrame(Lane lane, long bufferLimit) {
        Chunk chunk = buffer.chunkAt(sent);
        int index = indexIn(chunk);
        long allowed = credit - sent;
        if (chunk.isBorrowed()) {
            int length = (int) Math.min(Math.min(chunk.end - index, allowed), LONGEST_BORROWED);
            ByteBuffer header = worker.header();
            lane.putHeader(header, 0, Frame.DATA, dataFlags(length, bufferLimit), length);
            write(lane, header, chunk.view(index, index + length), length);
            return;
        }
        int own = (int) Math.min(chunk.end - index, allowed);
        Chunk next = chunk.next;
        ByteBuffer body = next != null && next.isBorrowed() && allowed > own
                ? next.view(0, (int) Math.min(Math.min(next.end, allowed - own), LONGEST_BORROWED))
                : null;
        int length = own + (body == null ? 0 : body.remaining());

        // The header briefly replaces the bytes before the data, so that both go in one write without a copy.
        ByteBuffer data = chunk.data;
        int at = index - Frame.HEADER_SIZE;
        long first = data.getLong(at);
        long second = data.getLong(at + 8);
        long third = data.getLong(at + 16);
        lane.putHeader(data, at, Frame.DATA, dataFlags(length, bufferLimit), length);
        write(lane, chunk.view(at, index + own), body, length);
        data.putLong(at, first).putLong(at + 8, second).putLong(at + 16, third);
    }

    private void write(Lane lane, ByteBuffer head, @Nullable ByteBuffer body, int length) {
        int headerEnd = head.position() + Frame.HEADER_SIZE;
        if (body == null) {
            lane.channel.write(head);
        } else {
            lane.channel.writeBorrowed(head, body);
        }
        lane.frameLeft = length;
        if (head.position() < headerEnd) {
            lane.channel.send(head.limit(headerEnd));
        } else {
            advance(lane, length - head.remaining() - (body == null ? 0 : body.remaining()));
        }
    }

    private void continueFrame(Lane lane) {
        ByteBuffer rest = restOfFrame(lane);
        int before = rest.remaining();
        if (buffer.chunkAt(sent).isBorrowed()) {
            lane.channel.writeBorrowed(worker.header().limit(0), rest);
        } else {
            lane.channel.write(rest);
        }
        advance(lane, before - rest.remaining());
    }

    private ByteBuffer restOfFrame(Lane lane) {
        Chunk chunk = buffer.chunkAt(sent);
        int index = indexIn(chunk);
        return chunk.view(index, index + Math.min(chunk.end - index, lane.frameLeft));
    }

    private int indexIn(Chunk chunk) {
        return chunk.start + (int) (sent - chunk.offset);
    }

    private void advance(Lane lane, int count) {
        lane.frameLeft -= count;
        sent += count;
        mostSent = Math.max(mostSent, sent);
    }

    /** Asks for an acknowledgement when a future waits for it, and well before the send buffer is full. */
    private int dataFlags(int length, long bufferLimit) {
        long frameEnd = sent + length;
        lastAsked = Math.max(lastAsked, buffer.acknowledged());
        if (buffer.isAwaited(sent, frameEnd) || frameEnd - lastAsked >= Math.min(bufferLimit / 4, LONGEST_UNASKED)) {
            lastAsked = frameEnd;
            return Frame.ACK_NOW;
        }
        return 0;
    }
}
