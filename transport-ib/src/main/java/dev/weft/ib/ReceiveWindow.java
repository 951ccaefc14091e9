package dev.weft.ib;

import dev.weft.verbs.QueuePair;
import dev.weft.verbs.ReceiveBatch;
import dev.weft.verbs.VerbsException;
import java.nio.ByteBuffer;

/**
 * The buffers in one link's receive queue, oldest first. A few are the link's own, so that it never waits for another.
 * While it is busy it adds more from the worker's pool.
 */
final class ReceiveWindow {
    /** A window is doubled if it needs two refills within this time, or brought a full piece; otherwise halved. */
    private static final long BUSY_NANOS = 100_000_000;

    private final Adapter adapter;
    private final Buffers.Pool pool;
    private final ReceiveBatch batch;
    private final long requestId;
    private final LinkMemory own;
    /** A ring. A pool's buffer is named by its offset, and an own one by the complement of its number. */
    private final int[] posted;

    private int oldest;
    private int count;
    private int borrowed;
    /** A bit for each own buffer that is not posted. */
    private int freeOwn = (1 << Credits.FIRST) - 1;

    private int wanted = Credits.FIRST;
    private int refillAt;
    private long busyUntil;
    /** A full piece shows that the peer has more to send, however slowly this worker polls. */
    private boolean tookFullPiece;

    ReceiveWindow(Adapter adapter, QueuePair pair, LinkMemory own, int depth, int linkIndex) {
        this.adapter = adapter;
        this.own = own;
        pool = adapter.buffers.receives;
        batch = pair.receives();
        requestId = RequestId.of(RequestId.RECEIVE, linkIndex, 0);
        posted = new int[depth];
        busyUntil = adapter.environment.worker().nanoTime();
    }

    /** Takes the oldest buffer, which has been filled. Its bytes stay until any of the adapter's windows is refilled. */
    ByteBuffer take(int length) {
        tookFullPiece |= length == Buffers.MESSAGE_SIZE;
        int buffer = freeOldest();
        return buffer >= 0 ? adapter.buffers.view(buffer, length) : own.received(~buffer, length);
    }

    private int freeOldest() {
        int buffer = posted[oldest];
        oldest = (oldest + 1) % posted.length;
        count--;
        if (buffer >= 0) {
            borrowed--;
            pool.give(buffer);
        } else {
            freeOwn |= 1 << ~buffer;
        }
        return buffer;
    }

    /** Follows each message. Posts buffers once half are used, and returns how many. */
    int refillAfter(int type) throws VerbsException {
        if (type == Tag.IDLE) {
            wanted = Credits.FIRST;
            refillAt = 1;
        }
        if (count > refillAt) {
            return 0;
        }
        // Flow control's own messages are no sign of work, and would keep two idle ends busy with each other.
        if (type != Tag.IDLE && type != Tag.GRANT) {
            long now = adapter.environment.worker().nanoTime();
            boolean isBusy = tookFullPiece || now - busyUntil < 0;
            tookFullPiece = false;
            wanted = isBusy ? Math.min(2 * wanted, posted.length) : Math.max(wanted / 2, Credits.FIRST);
            busyUntil = now + BUSY_NANOS;
        }
        return fill();
    }

    /** Posts as many buffers as are wanted and can be had, at first {@link Credits#FIRST}, and returns how many. */
    int fill() throws VerbsException {
        int before = count;
        while (count < wanted && (freeOwn != 0 || pool.allows(borrowed))) {
            int buffer;
            if (freeOwn != 0) {
                buffer = ~Integer.numberOfTrailingZeros(freeOwn);
                freeOwn &= freeOwn - 1;
                batch.add(requestId, own.region, LinkMemory.receiveOffset(~buffer), Buffers.MESSAGE_SIZE);
            } else {
                buffer = pool.take();
                borrowed++;
                batch.add(requestId, adapter.buffers.region, buffer, Buffers.MESSAGE_SIZE);
            }
            posted[(oldest + count++) % posted.length] = buffer;
        }
        refillAt = count / 2;
        batch.post();
        return count - before;
    }

    /** Frees every buffer. Only after the pair has been destroyed. */
    void releaseAll() {
        while (count > 0) {
            freeOldest();
        }
    }
}
