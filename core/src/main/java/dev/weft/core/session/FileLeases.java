package dev.weft.core.session;

import dev.weft.core.loop.EventLoop;
import dev.weft.core.loop.LoopClock;
import dev.weft.core.loop.Timers;
import dev.weft.core.wire.Frame;
import dev.weft.core.wire.Subject;
import java.net.ProtocolException;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a file that changes after its future has failed out of the peer's messages. {@code sendfile} hands the kernel the file's
 * pages, which cannot be taken back, and a peer that lags reads what they hold by then.
 *
 * <p>So pages go only under a <em>lease</em>, which is a reading of the receiver's clock. The receiver asks again for bytes that it
 * reads more than a term later. The sender counts the same term from when it got the lease, and fails no future until that is
 * over. Without a fresh lease, it copies. Holding back each message's end until the rest has been read would need no clock, but
 * would cost a round trip, and a copy at a receiver that uses {@code bufferFor}.
 */
final class FileLeases {
    /** The mark of a piece that has no use for a lease. */
    static final int PLAIN = 0;

    /** The mark of a piece that was copied for want of one. Any negative mark is a lease. */
    private static final int COPIED = 1;

    private static final long LONGEST_TERM_NANOS = TimeUnit.MILLISECONDS.toNanos(750);

    private final EventLoop loop;
    private final LoopClock clock;
    private final Runnable wake;
    private final long term;

    // As the sender.
    private int lease = COPIED;
    private long leasedAt;
    private long lentUntil;
    private Timers.@Nullable Timer expiry;

    // As the receiver.
    private boolean owesLease;
    private long nextGrantAt;

    /** Takes the shorter of both ends' peer timeouts, so that a lease is over before a silent peer is given up. */
    FileLeases(EventLoop loop, long peerTimeoutNanos, Runnable wake) {
        this.loop = loop;
        this.clock = loop.clock();
        this.wake = wake;
        this.term = Math.min(LONGEST_TERM_NANOS, peerTimeoutNanos / 2);
    }

    static boolean isLease(int mark) {
        return mark < 0;
    }

    /** Returns the mark for a piece of a file: a lease, unless the piece might outlast that. */
    int lend(Lane lane, int length, boolean isRepeat) {
        if (!lane.channel.writesFiles()) {
            return PLAIN;
        }
        long left = term / 2 - (clock.now() - leasedAt) - lane.meter.roundTripNanos();
        // A rail's window keeps its queue short.
        double queued = lane.rail > 0 ? 0 : 1e9 * (lane.meter.inFlight() + length) / (lane.meter.bytesPerSecond() + 1);
        // Repeats are copied, so that a peer which always lags still gets the message.
        if (isRepeat || !isLease(lease) || queued >= left) {
            return COPIED;
        }
        // The two clocks may run at slightly different rates.
        lentUntil = leasedAt + term + term / 16;
        return lease;
    }

    void onLease(byte[] body) throws ProtocolException {
        lease = (int) Subject.decode("LEASE", body).id() | Integer.MIN_VALUE;
        leasedAt = clock.peek();
    }

    /** Returns whether the peer may still trust pages that were lent. If so, the session is woken when that ends. */
    boolean isLending() {
        long left = lentUntil - clock.peek();
        if (left > 0) {
            expiry = expiry != null ? expiry : loop.timers().create(wake);
            expiry.startFromNow(left);
        }
        return left > 0;
    }

    /** Takes the mark of a piece that is arriving. */
    void onPiece(int mark) {
        if (mark != PLAIN && !owesLease && clock.now() >= nextGrantAt) {
            owesLease = true;
            wake.run();
        }
    }

    /** Returns whether bytes that have just been read under this mark may have changed since they were sent. */
    boolean hasExpired(int mark) {
        return isLease(mark)
                && TimeUnit.MILLISECONDS.toNanos((millisOf(clock.peek()) - mark) & Integer.MAX_VALUE) >= term;
    }

    /** Grants a lease if one is due. The lane is ready, and the caller flushes it. */
    void write(Lane primary) {
        if (owesLease) {
            owesLease = false;
            nextGrantAt = clock.now() + term / 8;
            primary.writeControl(Frame.LEASE, new Subject(millisOf(clock.now())).encode());
        }
    }

    private static int millisOf(long nanos) {
        return (int) TimeUnit.NANOSECONDS.toMillis(nanos) & Integer.MAX_VALUE;
    }
}
