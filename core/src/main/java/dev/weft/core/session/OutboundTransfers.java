package dev.weft.core.session;

import dev.weft.core.wire.FrameHeader;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The large messages that a session has accepted and its peer has not acknowledged, oldest first. */
final class OutboundTransfers {
    private static final int FIRST_EAGER = 256 << 10;
    private static final int SMALLEST_EAGER = 64 << 10;

    private final Recycler<OutboundTransfer> recycler;
    private final long mostEager;
    private @Nullable OutboundTransfer first;
    private @Nullable OutboundTransfer last;
    private long bytes;
    private long footprint;
    /** How much of a message goes before the peer has admitted it. It grows while the peer takes all that comes. */
    private long eager;

    OutboundTransfers(Recycler<OutboundTransfer> recycler, long mostEager) {
        this.recycler = recycler;
        this.mostEager = mostEager;
        this.eager = Math.min(FIRST_EAGER, mostEager);
    }

    boolean isEmpty() {
        return first == null;
    }

    long bytes() {
        return bytes;
    }

    long footprint() {
        return footprint;
    }

    int eagerPartOf(int size) {
        return (int) Math.min(size, eager);
    }

    /** Notes that a future waits for the newest. */
    void awaitLast() {
        Objects.requireNonNull(last).isAwaited = true;
    }

    /** Takes over a transfer that has been started. */
    void add(OutboundTransfer transfer) {
        if (last == null) {
            first = transfer;
        } else {
            last.next = transfer;
        }
        last = transfer;
        bytes += transfer.size;
        footprint += transfer.footprint();
    }

    /**
     * Returns the oldest transfer with bytes to send, if its descriptor lies before {@code streamSent}. None overtakes
     * an older one, because the peer can put only its next one straight into the application's buffer.
     */
    @Nullable
    OutboundTransfer due(long streamSent) {
        for (OutboundTransfer transfer = first;
                transfer != null && transfer.recordEnd <= streamSent;
                transfer = transfer.next) {
            if (!transfer.due.isEmpty()) {
                return transfer;
            }
            if (transfer.awaitsAdmission) {
                return null;
            }
        }
        return null;
    }

    void onAdmit(FrameHeader admit, long streamSent) throws ProtocolException {
        for (OutboundTransfer transfer = first; transfer != null; transfer = transfer.next) {
            if (transfer.id == admit.transfer && transfer.recordEnd <= streamSent) {
                transfer.admit(admit.round, admit.offset, admit.count);
                if (transfer.awaitsAdmission) {
                    eager = 0;
                }
                return;
            }
        }
        throw new ProtocolException("the peer asked for a message that is not under way");
    }

    /**
     * Frees those before {@code offset}, and returns up to where that has been done. One lane's pieces can be outdated by
     * another's, so a link may still be reading a message that has arrived.
     */
    long acknowledge(long offset) {
        while (first != null && first.recordEnd <= offset) {
            OutboundTransfer done = first;
            if (!done.marks.isClear()) {
                return done.id;
            }
            if (done.round == 0) {
                eager = Math.min(mostEager, Math.max(SMALLEST_EAGER, 2 * eager));
            }
            first = done.next;
            last = first == null ? null : last;
            bytes -= done.size;
            footprint -= done.footprint();
            done.next = null;
            done.bytes.release();
            recycler.give(done);
        }
        return offset;
    }

    void discard() {
        for (OutboundTransfer transfer = first; transfer != null; transfer = transfer.next) {
            transfer.marks.forget();
        }
        acknowledge(Long.MAX_VALUE);
    }

    /** Starts over those whose descriptors are sent again. On a new lane, the others wait to be asked for what is missing. */
    void rewind(long offset, boolean isNewLane) {
        for (OutboundTransfer transfer = first; transfer != null; transfer = transfer.next) {
            if (transfer.recordEnd > offset) {
                transfer.restart();
            } else if (isNewLane) {
                transfer.due.reset(0);
                transfer.awaitsAdmission = false;
            }
        }
    }

    boolean holdsFile() {
        for (OutboundTransfer transfer = first; transfer != null; transfer = transfer.next) {
            if (transfer.bytes.borrowsFile()) {
                return true;
            }
        }
        return false;
    }

    /** Returns whether a link could be reading a buffer of the application's. */
    boolean holdsBorrowed() {
        for (OutboundTransfer transfer = first; transfer != null; transfer = transfer.next) {
            ByteBuffer lent = transfer.bytes.borrowed();
            if (lent != null && lent.isDirect()) {
                return true;
            }
        }
        return false;
    }
}
