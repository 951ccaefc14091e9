package dev.weft.raweth.packet;

import static dev.weft.raweth.packet.Sockets.TP_STATUS_SENDING;
import static dev.weft.raweth.packet.Sockets.TP_STATUS_SEND_REQUEST;

import dev.weft.linux.Errno;
import dev.weft.linux.HotCall;
import dev.weft.linux.Libc;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The sending half of a packet socket. */
final class SendRing {
    /** With PACKET_LOSS, the kernel passes over an empty slot. An overlong one it would also write to its log. */
    private static final int SKIP = 0;

    /** Up to this length, the kernel copies a frame faster than it maps a slot. */
    private static final int LONGEST_COPIED = 512;

    private final int socket;
    private final int plainSocket;
    private final Ring ring;
    private final int maxFrameLength;
    private final String device;
    private int head;
    private int oldestQueued;
    private int queued;
    private long drops;

    /** {@code plainSocket} is bound to the same device and has no ring. Both sockets stay the caller's. */
    SendRing(int socket, int plainSocket, Ring ring, int maxFrameLength, String device) {
        this.plainSocket = plainSocket;
        this.socket = socket;
        this.ring = ring;
        this.maxFrameLength = maxFrameLength;
        this.device = device;
    }

    @Nullable
    ByteBuffer claim() throws IOException {
        if (isHeadBusy()) {
            flush();
            if (isHeadBusy()) {
                return null;
            }
        }
        int start = ring.offsetOf(head) + Ring.HEADER_SIZE;
        return ring.frames.limit(start + maxFrameLength).position(start);
    }

    private boolean isHeadBusy() {
        return (ring.status(head) & (TP_STATUS_SEND_REQUEST | TP_STATUS_SENDING)) != 0;
    }

    void commit(int length) {
        Objects.checkIndex(length, maxFrameLength + 1);
        ring.headers.putInt(ring.offsetOf(head) + Ring.LENGTH, length);
        ring.setStatus(head, TP_STATUS_SEND_REQUEST);
        head = ring.next(head);
        queued++;
    }

    boolean flush() throws IOException {
        if (queued == 1) {
            trySendLoneFrame();
        }
        while (queued > 0) {
            int errno = sendQueued();
            while (queued > 0 && (ring.status(oldestQueued) & TP_STATUS_SEND_REQUEST) == 0) {
                oldestQueued = ring.next(oldestQueued);
                queued--;
            }
            switch (errno) {
                case 0, Errno.EAGAIN, Errno.EINTR, Errno.ENOMEM -> {
                    return queued == 0;
                }
                case Errno.ENOBUFS -> {
                    // The kernel would offer the refused frame again and again, and all others would wait behind it.
                    if (queued > 0 && !drop(oldestQueued)) {
                        return false;
                    }
                }
                case Errno.ENETDOWN -> {
                    for (int i = 0, slot = oldestQueued; i < queued; i++, slot = ring.next(slot)) {
                        drop(slot);
                    }
                    return true;
                }
                case Sockets.ENXIO -> throw new IOException("the device " + device + " has been removed");
                default -> throw new Errno("cannot send on " + device, errno);
            }
        }
        return true;
    }

    /** Has the kernel send from the ring, and returns the error number, or 0. */
    private int sendQueued() {
        if (Sockets.trySend(socket, 0, 0)) {
            return 0;
        }
        // The JVM's own calls never leave ENOBUFS, and a wrong EAGAIN only puts the frames off until the next flush.
        int likely = HotCall.likelyErrno();
        if (likely == Errno.EAGAIN || likely == Errno.ENOBUFS) {
            return likely;
        }
        return Sockets.send(socket, 0, 0, Sockets.MSG_DONTWAIT) < 0 ? Libc.errno() : 0;
    }

    /** Takes a small frame back out of the ring if a plain send accepts it. The ring deals with every failure. */
    private void trySendLoneFrame() {
        int slot = oldestQueued;
        int length = ring.headers.getInt(ring.offsetOf(slot) + Ring.LENGTH);
        boolean wouldOvertake = (ring.status(ring.previous(slot)) & TP_STATUS_SENDING) != 0;
        if (length <= LONGEST_COPIED
                && !wouldOvertake
                && Sockets.trySend(plainSocket, ring.addressOf(slot) + Ring.HEADER_SIZE, length)) {
            ring.setStatus(slot, 0);
            head = slot;
            queued = 0;
        }
    }

    /** Returns false if the frame had been dropped already. */
    private boolean drop(int slot) {
        int at = ring.offsetOf(slot) + Ring.LENGTH;
        if (ring.headers.getInt(at) == SKIP) {
            return false;
        }
        ring.headers.putInt(at, SKIP);
        drops++;
        return true;
    }

    long drops() {
        return drops;
    }
}
