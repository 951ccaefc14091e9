package dev.weft.core.session;

import dev.weft.core.buffer.ReassemblyBudget;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Turns a session's incoming bytes into messages, and decides the peer's credit. A whole message is delivered from
 * the link's buffer; the rest waits in the backlog. Whatever stores bytes throws {@link WeftException} if memory runs out.
 */
final class Receiver {
    private static final int UNKNOWN = -1;
    /** Below this, a read of its own costs more than the copy that it saves. */
    private static final int SMALLEST_DIRECT_READ = 32 << 10;

    private final WorkerContext worker;
    private final Callbacks handler;
    private final Runnable onGranted;
    private final MutableCounters counters;
    private final MessageView view;
    private final Backlog backlog;
    private final int maxMessageSize;
    private final long fullWindow;

    private long received;
    private long delivered;
    private long limit;
    private long announcedReceived;
    private long announcedLimit;
    /** The size of the first undelivered message, once its header has been taken from the backlog. */
    private int nextSize = UNKNOWN;

    private ReassemblyBudget.@Nullable Claim claim;
    private boolean reserved;
    private boolean held;
    private long forfeited;
    private long receivedAtProgress;
    private long progressAt;

    /** Makes a receiver; {@code onGranted} may run on any thread, and should lead to {@link #extendCredit}. */
    Receiver(WorkerContext worker, MutableCounters counters, Callbacks handler, Runnable onGranted) {
        this.worker = worker;
        this.counters = counters;
        this.handler = handler;
        this.onGranted = onGranted;
        this.view = new MessageView(worker.loop());
        this.backlog = new Backlog(worker.pool());
        this.maxMessageSize = worker.limits().maxMessageSize();
        this.fullWindow = worker.limits().receiveWindow();
        this.limit = window();
    }

    long received() {
        return received;
    }

    long limit() {
        return limit;
    }

    void onAnnounced() {
        announcedReceived = received;
        announcedLimit = limit;
    }

    /** Returns whether a large message has held its turn for {@code patience} without progress. Once for each tick. */
    boolean isStalled(long now, long patience) {
        if (received - receivedAtProgress >= Limits.TIGHT_BUFFER || !isUsingBudget()) {
            receivedAtProgress = received;
            progressAt = now;
        }
        return now - progressAt > patience;
    }

    boolean owesAcknowledgement() {
        return announcedReceived != received;
    }

    /** Returns whether every byte that came has been delivered. */
    boolean isEmpty() {
        return delivered == received;
    }

    /** Returns whether the start of a message has come, and only its rest keeps it from being delivered. */
    boolean isMidMessage() {
        return !held && !isEmpty();
    }

    /** Returns whether a message has its turn in the reassembly budget and is not complete. */
    boolean isUsingBudget() {
        return reserved && missing() > 0;
    }

    boolean isHeld() {
        return held;
    }

    /** Stops or allows delivery, from the next message on. */
    void hold(boolean held) {
        this.held = held;
        if (held && claim != null && !claim.isGranted()) {
            // Its turn would hold up others for as long as the pause lasts.
            releaseClaim();
        }
    }

    /** Returns the undelivered bytes in the pool that are not covered by the reassembly budget. */
    long hoarded() {
        return Math.max(0, backlog.size() - (reserved || backlog.isBorrowing() ? nextSize : 0));
    }

    /** Lets the pool count on those bytes already: a view may lie on them until {@link #discard}. */
    void forfeit() {
        forfeited = hoarded();
        worker.pool().reserve(forfeited);
    }

    void checkCredit(int frameLength) throws ProtocolException {
        if (received + frameLength > announcedLimit) {
            throw new ProtocolException(
                    "the peer sent " + (received + frameLength - announcedLimit) + " bytes past its credit");
        }
    }

    void onData(ByteBuffer bytes, int start, int length) throws ProtocolException {
        int index = start;
        int end = start + length;
        deliverBacklog();
        while (index < end) {
            if (isEmpty()) {
                index = deliverInPlace(bytes, index, end);
            }
            if (index < end) {
                // A header is stored alone, so that the handler can say where the rest should go.
                int count = held ? end - index : (int) Math.min(missing(), end - index);
                backlog.add(bytes, index, count, held ? Long.MAX_VALUE : missing());
                received += count;
                index += count;
                deliverBacklog();
            }
        }
    }

    @Nullable
    ByteBuffer target(int frameLeft) {
        int wanted = (int) Math.min(frameLeft, missing());
        if (nextSize == UNKNOWN || held || wanted < (backlog.isBorrowing() ? 1 : SMALLEST_DIRECT_READ)) {
            return null;
        }
        ByteBuffer room = backlog.room(wanted, missing());
        return room.isDirect() ? room : null;
    }

    void onTargetFilled(int count) throws ProtocolException {
        backlog.filled(count);
        received += count;
        deliverBacklog();
    }

    void deliverBacklog() throws ProtocolException {
        while (!isEmpty() && !held && missing() <= 0) {
            if (nextSize == UNKNOWN) {
                nextSize = checked(backlog.takeInt());
                ByteBuffer room =
                        nextSize >= SMALLEST_DIRECT_READ && backlog.size() == 0 ? handler.bufferFor(nextSize) : null;
                if (room != null) {
                    backlog.startIn(room);
                }
            } else {
                view.lend(backlog.head(), nextSize);
                deliver(nextSize);
                view.forgetChunks();
                backlog.skip(nextSize);
                releaseClaim();
                nextSize = UNKNOWN;
            }
        }
    }

    /** Raises the peer's credit as far as it may go, and returns whether that is worth a frame of its own. */
    boolean extendCredit() {
        long window = window();
        long wanted = delivered + window;
        if (nextSize != UNKNOWN) {
            long needed = Integer.BYTES + (long) nextSize;
            if (claim == null && !held && delivered + needed > Math.max(limit, wanted)) {
                claim = worker.node().budget().claim(needed, onGranted);
            }
            if (claim != null && claim.isGranted()) {
                if (!reserved) {
                    reserved = true;
                    worker.pool().reserve(nextSize);
                }
                wanted += needed;
            }
        }
        limit = Math.max(limit, wanted);
        return limit > announcedLimit
                && announcedLimit - received <= window / 2
                && (limit - announcedLimit >= window / 4 || received == announcedLimit);
    }

    void discard() {
        held = true;
        backlog.skip(backlog.size());
        worker.pool().reserve(-forfeited);
        releaseClaim();
    }

    private int deliverInPlace(ByteBuffer bytes, int start, int end) throws ProtocolException {
        int index = start;
        view.over(bytes);
        while (end - index >= Integer.BYTES && !held) {
            int size = checked(bytes.getInt(index));
            int payload = index + Integer.BYTES;
            if (size > end - payload) {
                break;
            }
            index = payload + size;
            received += Integer.BYTES + size;
            view.lend(payload, size);
            deliver(size);
        }
        return index;
    }

    private void deliver(int size) {
        counters.messagesReceived++;
        counters.bytesReceived += size;
        try {
            handler.message(view);
        } finally {
            view.revoke();
        }
        delivered += Integer.BYTES + size;
    }

    /** Returns how many more bytes the next header or message needs. */
    private long missing() {
        return (nextSize == UNKNOWN ? Integer.BYTES : nextSize) - backlog.size();
    }

    private int checked(int size) throws ProtocolException {
        if (size < 0 || size > maxMessageSize) {
            throw new ProtocolException("the peer announced a message of " + Integer.toUnsignedString(size)
                    + " bytes, but max-message-size is " + maxMessageSize);
        }
        return size;
    }

    private long window() {
        return worker.pool().isTight() ? Limits.TIGHT_BUFFER : fullWindow;
    }

    private void releaseClaim() {
        if (claim != null) {
            worker.node().budget().release(claim);
            claim = null;
        }
        if (reserved) {
            reserved = false;
            worker.pool().reserve(-nextSize);
        }
    }
}
