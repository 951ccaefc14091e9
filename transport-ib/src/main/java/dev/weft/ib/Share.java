package dev.weft.ib;

import dev.weft.verbs.MemoryRegion;
import dev.weft.verbs.VerbsException;
import java.nio.ByteBuffer;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * One link's use of a pool. Stopped peers can pin all of a pool's buffers, so a link that holds none and finds none
 * registers a small one of its own, and goes on with that.
 */
final class Share {
    /** Stands for no buffer. */
    static final int NONE = -1;

    /** Names the link's own buffer. No offset in a pool is negative. */
    private static final int OWN = Integer.MIN_VALUE;

    private final Adapter adapter;
    private final Buffers.Pool pool;
    private int held;
    private @Nullable Own own;
    private boolean hasTriedOwn;

    private record Own(ByteBuffer bytes, MemoryRegion region) {}

    Share(Adapter adapter, Buffers.Pool pool) {
        this.adapter = adapter;
        this.pool = pool;
    }

    /** Returns the size of the buffer that {@link #take} would give, or 0 if there is none. */
    int room() {
        if (pool.allows(held)) {
            return pool.bufferSize;
        }
        return held == 0 && hasOwn() ? Buffers.MESSAGE_SIZE : 0;
    }

    int take() {
        return pool.allows(held++) ? pool.take() : OWN;
    }

    void give(int buffer) {
        if (buffer != NONE) {
            held--;
        }
        if (buffer >= 0) {
            pool.give(buffer);
        }
    }

    MemoryRegion region(int buffer) {
        return buffer == OWN ? own().region() : adapter.buffers.region;
    }

    /** Returns where a buffer starts in its {@link #region}. */
    int offset(int buffer) {
        return buffer == OWN ? 0 : buffer;
    }

    /** Returns all the bytes of a buffer's {@link #region}. */
    ByteBuffer memory(int buffer) {
        return buffer == OWN ? own().bytes() : adapter.buffers.bytes;
    }

    /** Takes a buffer with a copy of the next {@code length} bytes, and consumes them. */
    int takeFilled(ByteBuffer bytes, int length) {
        int buffer = take();
        try {
            memory(buffer).put(offset(buffer), bytes, bytes.position(), length);
        } catch (RuntimeException | InternalError unreadable) {
            give(buffer);
            throw unreadable;
        }
        bytes.position(bytes.position() + length);
        return buffer;
    }

    private Own own() {
        return Objects.requireNonNull(own);
    }

    private boolean hasOwn() {
        if (!hasTriedOwn) {
            hasTriedOwn = true;
            try {
                ByteBuffer bytes = ByteBuffer.allocateDirect(Buffers.MESSAGE_SIZE);
                own = new Own(bytes, adapter.device.domain.register(bytes, MemoryRegion.Access.LOCAL));
            } catch (VerbsException | OutOfMemoryError e) {
                LoggerFactory.getLogger(Share.class).debug("A link of {} must wait for a buffer", adapter.name(), e);
            }
        }
        return own != null;
    }

    /** Only after the pair has been destroyed. */
    void close() {
        hasTriedOwn = true;
        if (own != null) {
            Teardown.close(own.region());
        }
    }
}
