package dev.weft.core.session;

import dev.weft.Claim;
import dev.weft.Connection;
import dev.weft.SendResult;
import dev.weft.WeftException;
import dev.weft.core.loop.EventLoop;
import dev.weft.core.memory.ApplicationBuffers;
import dev.weft.core.memory.Chunk;
import dev.weft.core.wire.Records;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** A message that the application is writing into the free end of a {@link SendBuffer}. */
final class SendClaim implements Claim {
    private static final byte[] ZEROS = new byte[Connection.MAX_CLAIM_SIZE];

    private final EventLoop loop;
    private final SendBuffer buffer;
    private final IntFunction<SendResult> commit;
    private @Nullable Chunk chunk;
    private long version;
    private int size;

    /** Makes it; {@code commit} takes the size of the message that lies at the buffer's end. */
    SendClaim(EventLoop loop, SendBuffer buffer, IntFunction<SendResult> commit) {
        this.loop = loop;
        this.buffer = buffer;
        this.commit = commit;
    }

    void open(int length) {
        Chunk room = buffer.reserve(length);
        chunk = room;
        version = buffer.version();
        size = length;
        // The memory may hold another connection's bytes.
        room.data.put(room.end + Records.LENGTH_SIZE, ZEROS, 0, length);
    }

    @Override
    public Claim putByte(int offset, byte value) {
        Chunk room = room();
        room.data.put(index(room, offset, 1), value);
        return this;
    }

    @Override
    public Claim putInt(int offset, int value) {
        Chunk room = room();
        room.data.putInt(index(room, offset, Integer.BYTES), value);
        return this;
    }

    @Override
    public Claim putLong(int offset, long value) {
        Chunk room = room();
        room.data.putLong(index(room, offset, Long.BYTES), value);
        return this;
    }

    @Override
    public Claim put(int offset, byte[] source, int sourceOffset, int length) {
        Chunk room = room();
        room.data.put(index(room, offset, length), source, sourceOffset, length);
        return this;
    }

    @Override
    public Claim put(int offset, ByteBuffer source) {
        Chunk room = room();
        int index = index(room, offset, source.remaining());
        try {
            ApplicationBuffers.read(source, source.position(), room.data, index, source.remaining());
        } catch (WeftException badBuffer) {
            chunk = null;
            throw badBuffer;
        }
        return this;
    }

    @Override
    public SendResult commit() {
        room();
        chunk = null;
        return commit.apply(size);
    }

    private int index(Chunk room, int offset, int length) {
        return room.end + Records.LENGTH_SIZE + Objects.checkFromIndexSize(offset, length, size);
    }

    private Chunk room() {
        Chunk room = chunk;
        if (!loop.isCurrentThread() || room == null || version != buffer.version()) {
            throw new IllegalStateException(
                    "the claim is over; commit it on the worker's thread, before any other use of its connection");
        }
        return room;
    }
}
