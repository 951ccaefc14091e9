package dev.weft.core.session;

import dev.weft.core.memory.ApplicationBuffers;
import dev.weft.core.memory.BufferPool;
import dev.weft.core.memory.Chunk;
import dev.weft.core.memory.MessageBuffer;
import dev.weft.core.wire.Records;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** A large message or payload that is being received. Its pieces may come in any order. */
final class InboundTransfer {
    /** What one costs the heap. */
    static final int OVERHEAD = 256;

    /** Where its bytes go, and so who pays for them. */
    enum Place {
        /** Nowhere yet: pieces are dropped. */
        NONE,
        /** In memory that its connection has claimed for its next message. */
        CLAIMED,
        PARKED,
        /** In a buffer from {@code bufferFor}, in that of a get, or in a region. */
        APPLICATION
    }

    final MessageBuffer bytes;

    /** The place of its descriptor in the stream. */
    long id;

    int size;
    /** Pieces of an earlier round were sent before the peer knew what had been dropped, and are ignored. */
    int round;

    Place place = Place.NONE;
    /** Whether {@code bufferFor} has been asked. */
    boolean isOffered;

    /** The parked bytes that stand for this object. */
    int overhead;
    /** Where the backlog ended when the descriptor came. */
    long backlogEnd;

    @Nullable
    InboundTransfer next;

    private final Ranges missing = new Ranges();
    private int eager;
    private boolean isDeferred;
    private boolean owesAdmit;
    private boolean isAdmitted;

    InboundTransfer(BufferPool pool) {
        this.bytes = new MessageBuffer(pool);
    }

    void start(long id, int size, int eager, long backlogEnd) {
        this.id = id;
        this.size = size;
        this.eager = eager;
        this.backlogEnd = backlogEnd;
        round = 0;
        place = Place.NONE;
        isOffered = false;
        isDeferred = false;
        owesAdmit = false;
        isAdmitted = false;
        next = null;
        missing.reset(size);
    }

    long descriptorEnd() {
        return id + Records.DESCRIPTOR_SIZE;
    }

    long footprint() {
        return MessageBuffer.footprint(size);
    }

    boolean isComplete() {
        return missing.isEmpty();
    }

    /** Returns whether it is complete, in memory that will not be taken back. */
    boolean isKept() {
        return isComplete() && place != Place.CLAIMED;
    }

    boolean owesAdmit() {
        return owesAdmit && !isComplete();
    }

    /** Only what is admitted may take a rail, so with rails even one that is eager as a whole gets an {@code ADMIT}. */
    boolean owesAdmit(Lane lane) {
        return owesAdmit() || (lane.sharesTransfers() && !isAdmitted && place != Place.NONE && !isComplete());
    }

    /** Gives it pooled memory, which the caller has been granted. */
    void admit(Place granted) {
        bytes.usePool(size);
        onPlaced(granted);
    }

    /** Gives it the application's buffer, and moves there what has come so far. */
    void moveTo(ByteBuffer room) {
        for (int range = 0, from = 0; range <= missing.count(); range++) {
            int to = range < missing.count() ? missing.start(range) : size;
            while (from < to) {
                Chunk chunk = bytes.chunkAt(from);
                int count = Math.min(to - from, chunk.end - chunk.indexOf(from));
                ApplicationBuffers.write(chunk.data, chunk.indexOf(from), room, from, count);
                from += count;
            }
            from = range < missing.count() ? missing.end(range) : size;
        }
        bytes.borrow(room);
        onPlaced(Place.APPLICATION);
    }

    /** Gives it memory of the application's, before anything has come. */
    void place(ByteBuffer[] parts) {
        bytes.borrow(parts);
        onPlaced(Place.APPLICATION);
    }

    /** Drops what it holds, and tells the peer to stop until it has a place. */
    void defer() {
        if (!isDeferred) {
            bytes.release();
            missing.reset(size);
            place = Place.NONE;
            startRound();
        }
    }

    /** Voids what is under way, so that the peer is asked for exactly what is missing. */
    void startRound() {
        round++;
        owesAdmit = true;
        isDeferred = place == Place.NONE;
    }

    void writeAdmit(Lane lane) {
        owesAdmit = false;
        isAdmitted = true;
        if (place == Place.NONE) {
            lane.writeAdmit(id, round, 0, 0);
        } else if (round == 0) {
            lane.writeAdmit(id, round, eager, size - eager);
        } else {
            for (int range = 0; range < missing.count(); range++) {
                lane.writeAdmit(id, round, missing.start(range), missing.end(range) - missing.start(range));
            }
        }
    }

    void store(int offset, ByteBuffer source, int index, int length) throws ProtocolException {
        missing.remove(offset, offset + length);
        for (int done = 0; done < length; ) {
            Chunk chunk = bytes.chunkAt(offset + done);
            int at = chunk.indexOf(offset + done);
            int count = Math.min(length - done, chunk.end - at);
            if (chunk.isBorrowed()) {
                ApplicationBuffers.write(source, index + done, chunk.data, at, count);
            } else {
                chunk.data.put(at, source, index + done, count);
            }
            done += count;
        }
    }

    /** Returns room into which a link can read at most {@code limit} bytes; {@link #onFilled} then counts them. */
    @Nullable
    ByteBuffer target(int offset, int limit) {
        Chunk chunk = bytes.chunkAt(offset);
        if (chunk.isBorrowed()) {
            ApplicationBuffers.check(chunk.data);
        }
        int at = chunk.indexOf(offset);
        return chunk.data.isDirect() ? chunk.view(at, at + Math.min(limit, chunk.end - at)) : null;
    }

    void onFilled(int offset, int count) throws ProtocolException {
        missing.remove(offset, offset + count);
    }

    /** Throws if it has a buffer of the application's that has gone bad. */
    void checkBuffer() {
        ByteBuffer room = bytes.borrowed();
        if (room != null) {
            ApplicationBuffers.check(room);
        }
    }

    private void onPlaced(Place now) {
        owesAdmit |= place == Place.NONE && (round > 0 || eager < size);
        isDeferred = false;
        place = now;
    }
}
