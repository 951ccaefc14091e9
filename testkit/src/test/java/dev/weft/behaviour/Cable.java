package dev.weft.behaviour;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.weft.spi.BorrowingLink;
import dev.weft.spi.FileLink;
import dev.weft.spi.LinkHandler;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongSupplier;

/** A wire with a rate and a delay on the virtual clock. Like TCP, its links go on after an outage. One thread. */
final class Cable {
    private static final int SEGMENT = 8 << 10;
    private static final int SOCKET_BUFFER = 1 << 20;

    final String device;
    /** The ends that have not been closed. */
    final List<End> ends = new ArrayList<>();

    long bytesPerSecond;
    long reportedBytesPerSecond;
    long delayNanos;
    boolean isTunnel;
    boolean refuses;
    boolean passesToListener = true;
    boolean passesToDialler = true;
    /** Links fall silent for good after so many bytes each. */
    long bytesPerLink = Long.MAX_VALUE;

    int dials;
    /** Lent bytes that changed while a link could still read them. */
    int spoiled;

    /** Bytes that were written as a file's pages. */
    long fromPages;

    private final long[] freeAt = new long[2];
    private long untilCut = Long.MAX_VALUE;
    private Runnable cut = () -> {};

    Cable(String device, long bytesPerSecond) {
        this.device = device;
        this.bytesPerSecond = bytesPerSecond;
        this.reportedBytesPerSecond = bytesPerSecond;
    }

    void unplug() {
        passesToListener = false;
        passesToDialler = false;
    }

    void plugIn() {
        refuses = false;
        passesToListener = true;
        passesToDialler = true;
    }

    /** Fails the present links with an error at both ends. */
    void breakLinks() {
        ends.forEach(end -> end.isBroken = true);
    }

    /** Resets the present links at the dialler only, and refuses new ones, as a firewall may. */
    void reject() {
        refuses = true;
        ends.forEach(end -> end.isBroken |= end.isDialler);
    }

    /** Runs {@code how} when exactly so many more bytes have arrived. */
    void cutAfter(long bytes, Runnable how) {
        untilCut = bytes;
        cut = how;
    }

    boolean isCutPending() {
        return untilCut < Long.MAX_VALUE / 2;
    }

    void assertTidy() {
        assertEquals(0, ends.size(), "links left open on " + device);
        assertEquals(0, spoiled, "lent buffers were given back too early on " + device);
    }

    /** Bytes, or else a signal, on their way. */
    private record Segment(long arrivesAt, ByteBuffer bytes, ByteBuffer lent, Runnable signal) {}

    final class End implements BorrowingLink, FileLink {
        private final ArrayDeque<Segment> outgoing = new ArrayDeque<>();
        private final LongSupplier clock;
        private final boolean isDialler;
        End peer;
        LinkHandler handler;
        private long underWay;
        private long received;
        private boolean owesWritable;
        private boolean isBroken;
        private boolean isClosed;

        End(LongSupplier clock, boolean isDialler) {
            this.clock = clock;
            this.isDialler = isDialler;
            ends.add(this);
        }

        /** Runs {@code action} at the other end, behind all that has been written. */
        void signal(Runnable action) {
            outgoing.add(new Segment(clock.getAsLong() + delayNanos, ByteBuffer.allocate(0), null, action));
        }

        void poll() {
            if (isBroken && !isClosed) {
                handler.onFailed(refuses ? new EOFException("Connection reset") : new IOException("the cable broke"));
            }
            while (!isClosed && !isBroken && peer != null && (isDialler ? passesToDialler : passesToListener)) {
                Segment next = peer.outgoing.peek();
                if (next == null || next.arrivesAt > clock.getAsLong() || received >= bytesPerLink) {
                    break;
                }
                take(next);
            }
            if (!isClosed && owesWritable && underWay <= SOCKET_BUFFER / 2) {
                owesWritable = false;
                handler.onWritable();
            }
        }

        private void take(Segment next) {
            int count = (int) Math.min(next.bytes.remaining(), untilCut);
            ByteBuffer part = next.bytes.slice(next.bytes.position(), count);
            next.bytes.position(next.bytes.position() + count);
            if (!next.bytes.hasRemaining()) {
                peer.checkLent(peer.outgoing.remove());
            }
            peer.underWay -= count;
            received += count;
            untilCut -= count;
            if (next.signal != null) {
                next.signal.run();
            } else if (count > 0) {
                handler.onBytes(part);
            }
            if (untilCut == 0) {
                untilCut = Long.MAX_VALUE;
                cut.run();
            }
        }

        private void checkLent(Segment segment) {
            if (!isClosed
                    && segment.lent != null
                    && !segment.lent.equals(segment.bytes.duplicate().clear())) {
                spoiled++;
            }
        }

        @Override
        public void write(ByteBuffer bytes) {
            send(bytes, false);
        }

        @Override
        public void writeBorrowed(ByteBuffer head, ByteBuffer body) {
            send(head, false);
            send(body, true);
        }

        /** As with {@code sendfile}, the peer gets what the file holds when the bytes arrive. */
        @Override
        public int writeFile(FileChannel file, long position, int length) throws IOException {
            int count = (int) Math.max(0, Math.min(SOCKET_BUFFER - underWay, Math.min(length, file.size() - position)));
            ByteBuffer pages = file.map(FileChannel.MapMode.READ_ONLY, position, count);
            for (int at = 0; at < count; at += SEGMENT) {
                enqueue(pages.slice(at, Math.min(SEGMENT, count - at)), null);
            }
            fromPages += count;
            owesWritable |= count < length;
            return count;
        }

        private void enqueue(ByteBuffer bytes, ByteBuffer lent) {
            int way = isDialler ? 0 : 1;
            underWay += bytes.capacity();
            freeAt[way] = Math.max(freeAt[way], clock.getAsLong()) + bytes.capacity() * 1_000_000_000L / bytesPerSecond;
            outgoing.add(new Segment(freeAt[way] + delayNanos, bytes, lent, null));
        }

        private void send(ByteBuffer bytes, boolean isLent) {
            while (bytes.hasRemaining() && underWay < SOCKET_BUFFER) {
                byte[] copy = new byte[(int) Math.min(Math.min(bytes.remaining(), SEGMENT), SOCKET_BUFFER - underWay)];
                ByteBuffer lent = isLent ? bytes.slice(bytes.position(), copy.length) : null;
                bytes.get(copy);
                enqueue(ByteBuffer.wrap(copy), lent);
            }
            owesWritable |= bytes.hasRemaining();
        }

        @Override
        public void close() {
            if (!isClosed) {
                outgoing.forEach(this::checkLent);
                isClosed = true;
                ends.remove(this);
                signal(() -> peer.handler.onFailed(new EOFException("the peer closed the link")));
            }
        }

        boolean isClosed() {
            return isClosed;
        }

        @Override
        public String localDevice() {
            return device;
        }

        @Override
        public String localAddress() {
            return device + (isDialler ? ":dialler" : ":listener");
        }

        @Override
        public String remoteAddress() {
            return device + (isDialler ? ":listener" : ":dialler");
        }
    }
}
