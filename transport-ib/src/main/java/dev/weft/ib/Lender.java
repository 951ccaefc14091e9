package dev.weft.ib;

import dev.weft.verbs.MemoryRegion;
import dev.weft.verbs.VerbsException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The sending half of a link. Small writes are sent as messages. Large ones are lent for the peer to read: in place if
 * the writer allows that, else from a staging area that never holds another link's bytes.
 */
final class Lender {
    // These are part of the wire protocol: the borrower fails a link that exceeds them.
    static final int MOST_LOANS = 4;
    static final int LARGEST_LOAN = 16 << 20;
    static final int LOAN_MESSAGE_SIZE = 16;
    /** How many bytes may be sent behind a loan that is still out. The peer must keep them until it has read that. */
    static final int MOST_BYTES_BEHIND = 64 << 10;

    private static final Logger LOG = LoggerFactory.getLogger(Lender.class);
    private static final AtomicBoolean WARNED = new AtomicBoolean();

    private record Staging(ByteBuffer bytes, MemoryRegion region) {}

    private final Adapter adapter;
    private final SendWindow window;
    private final Runnable onStaging;
    private final long threshold;
    private final ByteBuffer loanMessage = ByteBuffer.allocate(LOAN_MESSAGE_SIZE);
    // Two rings with an entry for each loan; a staged loan has no region of its own.
    private final @Nullable MemoryRegion[] regions = new MemoryRegion[MOST_LOANS];
    private final long[] sentBefore = new long[MOST_LOANS];
    private int oldest;
    private int loans;
    private long sent;
    private boolean wantsToLend;
    private @Nullable Staging staging;
    private boolean hasTriedStaging;
    private boolean hasStagedLately;

    /** After {@code onStaging} has run, {@link #keepsStaging} is due now and then until it returns false. */
    Lender(Adapter adapter, SendWindow window, Runnable onStaging) {
        this.adapter = adapter;
        this.window = window;
        this.onStaging = onStaging;
        this.threshold = adapter.environment.settings().get(IbSettings.LEND_THRESHOLD);
    }

    /** Returns whether the write that last left bytes would now take some. */
    boolean hasRoom() {
        return window.canSend() && (wantsToLend ? loans < MOST_LOANS : sendAllowance() > 0);
    }

    /** Takes bytes that stay the caller's. */
    void copy(ByteBuffer bytes) {
        wantsToLend = true;
        for (Staging area; bytes.remaining() >= threshold && (area = staging()) != null; ) {
            if (!hasRoom()) {
                return;
            }
            int offset = next() * Buffers.READ_SIZE;
            int length = Math.min(bytes.remaining(), Buffers.READ_SIZE);
            area.bytes().put(offset, bytes, bytes.position(), length);
            hasStagedLately = true;
            announce(area.region(), offset, bytes, length);
        }
        send(bytes);
    }

    /** Registers exactly the lent bytes, for reading only, until the peer returns them. */
    void lend(ByteBuffer bytes) {
        wantsToLend = true;
        while (bytes.isDirect() && bytes.remaining() >= threshold) {
            if (!hasRoom()) {
                return;
            }
            int length = Math.min(bytes.remaining(), LARGEST_LOAN);
            MemoryRegion region = register(bytes.slice(bytes.position(), length));
            if (region == null) {
                break;
            }
            regions[next()] = region;
            announce(region, 0, bytes, length);
        }
        send(bytes);
    }

    private void send(ByteBuffer bytes) {
        wantsToLend = false;
        while (bytes.hasRemaining() && hasRoom()) {
            int length = Math.min(Math.min(bytes.remaining(), Buffers.MESSAGE_SIZE), sendAllowance());
            window.send(Tag.DATA, bytes, length);
            sent += length;
        }
    }

    private int sendAllowance() {
        return loans == 0 ? Integer.MAX_VALUE : (int) (MOST_BYTES_BEHIND - (sent - sentBefore[oldest]));
    }

    private int next() {
        return (oldest + loans) % MOST_LOANS;
    }

    private void announce(MemoryRegion region, int offset, ByteBuffer bytes, int length) {
        sentBefore[next()] = sent;
        loans++;
        loanMessage
                .clear()
                .putLong(region.address() + offset)
                .putInt(region.remoteKey())
                .putInt(length)
                .flip();
        window.send(Tag.LOAN, loanMessage, LOAN_MESSAGE_SIZE);
        bytes.position(bytes.position() + length);
    }

    private @Nullable MemoryRegion register(ByteBuffer bytes) {
        try {
            return adapter.device.domain.register(bytes, MemoryRegion.Access.REMOTE_READ);
        } catch (VerbsException e) {
            warn(adapter.environment.hardware().explain(e));
            return null;
        }
    }

    private void warn(Throwable cause) {
        if (!WARNED.getAndSet(true)) {
            LOG.warn("Copying large messages that cannot be lent on {}: {}", adapter.name(), cause.getMessage());
        }
    }

    private @Nullable Staging staging() {
        if (!hasTriedStaging && adapter.buffers.stagingPermits.tryAcquire()) {
            hasTriedStaging = true;
            onStaging.run();
            try {
                ByteBuffer bytes = ByteBuffer.allocateDirect(MOST_LOANS * Buffers.READ_SIZE);
                MemoryRegion region = register(bytes);
                staging = region == null ? null : new Staging(bytes, region);
            } catch (OutOfMemoryError e) {
                warn(e);
            }
        }
        return staging;
    }

    /** Gives up a staging area that has not been used since the last call, so that an idle link stays cheap. */
    boolean keepsStaging() {
        boolean inUse = hasStagedLately || loans > 0;
        hasStagedLately = false;
        if (!inUse) {
            dropStaging();
        }
        return inUse;
    }

    private void dropStaging() {
        if (staging != null) {
            Teardown.close(staging.region());
            staging = null;
        }
        if (hasTriedStaging) {
            hasTriedStaging = false;
            adapter.buffers.stagingPermits.release();
        }
    }

    void onReturn() throws ProtocolException {
        if (loans == 0) {
            throw new ProtocolException("the peer returned a loan that it never had");
        }
        revokeOldest();
        adapter.links().onRoomFreed();
    }

    private void revokeOldest() {
        Teardown.close(regions[oldest]);
        regions[oldest] = null;
        oldest = (oldest + 1) % MOST_LOANS;
        loans--;
    }

    /** Ends all the peer's access. */
    void revokeAll() {
        while (loans > 0) {
            revokeOldest();
        }
        dropStaging();
    }
}
