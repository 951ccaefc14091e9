package dev.weft.core.session;

import dev.weft.core.memory.BufferPool;
import dev.weft.core.memory.Chunk;
import dev.weft.core.memory.ReceiveBudget;
import dev.weft.core.wire.Records;
import java.nio.ByteBuffer;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Small messages and operations' records that are incomplete or cannot be delivered yet. Each lies in one chunk, behind its length. */
final class Backlog {
    private final BufferPool pool;
    private final ReceiveBudget.Account account;
    private @Nullable Chunk head;
    private @Nullable Chunk tail;
    /** How many bytes have ever been stored, less those that were dropped. */
    private long end;
    /** It holds only the next message, in memory that was claimed for it. Otherwise its chunks are parked. */
    private boolean isClaimed;

    Backlog(BufferPool pool, ReceiveBudget.Account account) {
        this.pool = pool;
        this.account = account;
    }

    long end() {
        return end;
    }

    boolean isClaimed() {
        return isClaimed;
    }

    /** Claims memory for a message, and returns whether it is granted. */
    boolean claim(int size) {
        return account.claim(BufferPool.footprint(size), false);
    }

    /** Starts the message that is to be delivered next, or returns false if it must wait for memory. Only while empty. */
    boolean startNext(int word) {
        int size = Records.lengthOf(word);
        if (!claim(size)) {
            return false;
        }
        link(pool.take(size));
        isClaimed = true;
        putLength(word);
        return true;
    }

    /** Starts a message that must wait, or returns false if it cannot be parked. */
    boolean startParked(int word) {
        int size = Records.lengthOf(word);
        if (tail == null || tail.room() < Records.LENGTH_SIZE + size) {
            long wanted = head == null ? size : Math.max(size, Math.min(end - head.offset, Records.MAX_INLINE));
            if (!account.tryPark(BufferPool.footprint(wanted))) {
                return false;
            }
            link(pool.take(wanted));
        }
        putLength(word);
        return true;
    }

    /** Makes a claimed message a parked one, and returns whether there was room for that. */
    boolean parkClaimed() {
        isClaimed = !account.parkClaim();
        return !isClaimed;
    }

    /** Adds bytes of the message that was started last. */
    void append(ByteBuffer bytes, int index, int length) {
        Chunk chunk = Objects.requireNonNull(tail);
        chunk.data.put(chunk.end, bytes, index, length);
        chunk.end += length;
        end += length;
    }

    /** Returns the chunk that starts with the oldest message's length. */
    Chunk head() {
        return Objects.requireNonNull(head);
    }

    void removeFirst(int size) {
        Chunk chunk = head();
        chunk.start += Records.LENGTH_SIZE + size;
        chunk.offset += Records.LENGTH_SIZE + size;
        if (chunk.length() == 0) {
            head = chunk.next;
            tail = head == null ? null : tail;
            if (isClaimed) {
                account.release();
            }
            free(chunk);
        }
    }

    /** Drops what was stored after {@link #end} had this value. A claim is the caller's to give up. */
    void truncate(long newEnd) {
        Chunk kept = null;
        for (Chunk chunk = head, next; chunk != null; chunk = next) {
            next = chunk.next;
            if (chunk.offset < newEnd) {
                kept = chunk;
            } else {
                free(chunk);
            }
        }
        if (kept == null) {
            head = null;
        } else {
            kept.end = Math.min(kept.end, kept.indexOf(newEnd));
            kept.next = null;
        }
        tail = kept;
        end = newEnd;
    }

    private void free(Chunk chunk) {
        if (!isClaimed) {
            account.unpark(chunk.footprint());
        }
        isClaimed = false;
        pool.give(chunk);
    }

    private void putLength(int word) {
        Chunk chunk = Objects.requireNonNull(tail);
        chunk.data.putInt(chunk.end, word);
        chunk.end += Records.LENGTH_SIZE;
        end += Records.LENGTH_SIZE;
    }

    private void link(Chunk chunk) {
        chunk.offset = end;
        if (tail == null) {
            head = chunk;
        } else {
            tail.next = chunk;
        }
        tail = chunk;
    }
}
