package dev.weft.raweth.packet;

import static dev.weft.raweth.packet.Sockets.*;

import dev.weft.linux.Errno;
import dev.weft.linux.HotCall;
import dev.weft.linux.Libc;
import dev.weft.linux.Region;
import dev.weft.raweth.flow.FlowRule;
import dev.weft.raweth.frame.Ethernet;
import dev.weft.raweth.io.FrameHandler;
import dev.weft.raweth.io.FrameSocket;
import dev.weft.raweth.io.SocketRequest;
import dev.weft.spi.NetworkDevice;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** An AF_PACKET socket with TPACKET_V2 rings. Version 3 would hold received frames back for a millisecond. */
final class PacketSocket implements FrameSocket {
    private static final int BATCH = 64;

    /** The kernel's headers before a received frame, which also leave room to put a VLAN tag back. */
    private static final int RECEIVE_HEADROOM = 66;

    /** The kernel charges this much for a frame on its way out, on top of its bytes, against the send buffer. */
    private static final int SEND_OVERHEAD = 1024;

    private final int socket;
    private final int plainSocket;
    private final SocketFilter filter;
    private final Region mapping;
    private final Ring received;
    private final SendRing sends;
    private final ByteBuffer option =
            ByteBuffer.allocateDirect(SIZEOF_TPACKET_STATS + Integer.BYTES).order(ByteOrder.nativeOrder());
    private final long optionAddress = Libc.addressOf(option);
    private int head;

    /** Whether the slot before the head has been read, but not given back to the kernel. */
    private boolean holdsSlot;

    private long receiveDrops;
    private boolean isBacklogged;
    private boolean receivedSinceArming;
    private boolean closed;

    /** Takes over two new sockets, only if it returns. The second only sends, since one with a ring cannot do without. */
    PacketSocket(int socket, int plainSocket, SocketRequest request) throws IOException {
        this.plainSocket = plainSocket;
        this.socket = socket;
        Ring.Shape in = Ring.Shape.of(request.ringSize(), RECEIVE_HEADROOM + request.maxFrameLength());
        Ring.Shape out = Ring.Shape.of(request.ringSize() / 4, Ring.HEADER_SIZE + request.maxFrameLength());
        filter = new SocketFilter(socket, request.untaggedType().isPresent());
        filter.add(List.of());
        set(socket, SOL_PACKET, PACKET_VERSION, TPACKET_V2, "cannot select TPACKET_V2");
        set(socket, SOL_PACKET, PACKET_LOSS, 1, "cannot set PACKET_LOSS");
        if (request.untaggedType().isEmpty()) {
            set(socket, SOL_PACKET, PACKET_IGNORE_OUTGOING, 1, "cannot ignore outgoing frames, as Linux 4.20 can");
        }
        growSendBuffer(out.bytes() + out.slots() * SEND_OVERHEAD);
        set(socket, SOL_PACKET, PACKET_RX_RING, in.toRequest(), "cannot make a ring of " + in.bytes() + " bytes");
        set(socket, SOL_PACKET, PACKET_TX_RING, out.toRequest(), "cannot make a ring of " + out.bytes() + " bytes");
        join(request);
        bindTo(socket, request.device(), request.untaggedType().orElse(ETH_P_ALL));
        bindTo(plainSocket, request.device(), 0);
        mapping = Region.map(socket, 0, in.bytes() + out.bytes(), Libc.MAP_SHARED);
        received = new Ring(mapping, 0, in);
        sends = new SendRing(
                socket,
                plainSocket,
                new Ring(mapping, in.bytes(), out),
                request.maxFrameLength(),
                request.device().name());
    }

    private void growSendBuffer(int bytes) throws Errno {
        // Only CAP_NET_ADMIN may pass net.core.wmem_max.
        if (setsockopt(socket, SOL_SOCKET, SO_SNDBUFFORCE, bytesOf(struct(4).putInt(bytes)), 4) < 0) {
            set(socket, SOL_SOCKET, SO_SNDBUF, bytes, "cannot size the send buffer");
        }
    }

    private void join(SocketRequest request) throws Errno {
        NetworkDevice device = request.device();
        ByteBuffer membership = struct(SIZEOF_PACKET_MREQ).putInt(PACKET_MREQ__MR_IFINDEX, device.index());
        if (request.promiscuous()) {
            membership.putShort(PACKET_MREQ__MR_TYPE, (short) PACKET_MR_PROMISC);
        } else if (request.mac() != Ethernet.parseMac(device.hardwareAddress())) {
            membership.putShort(PACKET_MREQ__MR_TYPE, (short) PACKET_MR_UNICAST).putShort(PACKET_MREQ__MR_ALEN, (short)
                    6);
            membership.order(ByteOrder.BIG_ENDIAN).putLong(PACKET_MREQ__MR_ADDRESS, request.mac() << 16);
        } else {
            return;
        }
        set(
                socket,
                SOL_PACKET,
                PACKET_ADD_MEMBERSHIP,
                membership,
                "cannot receive other addresses on " + device.name());
    }

    private static void bindTo(int socket, NetworkDevice device, int receivedType) throws Errno {
        ByteBuffer address = struct(SIZEOF_SOCKADDR_LL)
                .putShort(SOCKADDR_LL__SLL_FAMILY, (short) AF_PACKET)
                .putInt(SOCKADDR_LL__SLL_IFINDEX, device.index())
                .order(ByteOrder.BIG_ENDIAN)
                .putShort(SOCKADDR_LL__SLL_PROTOCOL, (short) receivedType);
        Errno.check(
                bind(socket, bytesOf(address), address.capacity()), "cannot bind a packet socket to " + device.name());
    }

    @Override
    public void addRules(List<FlowRule> rules) throws IOException {
        requireOpen();
        filter.add(rules);
    }

    boolean isFilterExact() {
        return filter.isExact();
    }

    @Override
    public @Nullable ByteBuffer claim() throws IOException {
        requireOpen();
        return sends.claim();
    }

    @Override
    public void commit(int length) {
        requireOpen();
        sends.commit(length);
    }

    @Override
    public boolean flush() throws IOException {
        requireOpen();
        return sends.flush();
    }

    @Override
    public int poll(FrameHandler handler) throws IOException {
        requireOpen();
        releaseSlot();
        // Looking for a second frame misses the cache, which would delay the answer to a lone one.
        int most = isBacklogged ? BATCH : 1;
        int count = 0;
        for (int status; count < most && ((status = received.status(head)) & TP_STATUS_USER) != 0; count++) {
            receivedSinceArming = true;
            releaseSlot();
            received.fetch(head);
            try {
                deliver(received.offsetOf(head), status, handler);
            } finally {
                requireOpen();
                holdsSlot = true;
                head = received.next(head);
            }
        }
        isBacklogged = count > 0;
        return count;
    }

    /** The last slot of a poll waits for the next, because this write misses the cache and would delay an answer. */
    private void releaseSlot() {
        if (holdsSlot) {
            holdsSlot = false;
            received.setStatus(received.previous(head), 0);
        }
    }

    private void deliver(int slot, int status, FrameHandler handler) throws IOException {
        ByteBuffer headers = received.headers;
        int length = headers.getInt(slot + Ring.CAPTURED_LENGTH);
        if (length != headers.getInt(slot + Ring.LENGTH)) {
            receiveDrops++;
            return;
        }
        int start = slot + headers.getChar(slot + Ring.MAC_OFFSET);
        ByteBuffer frames = received.frames.clear();
        if ((status & TP_STATUS_VLAN_VALID) != 0) {
            frames.putLong(start - 4, frames.getLong(start))
                    .putInt(start + 4, frames.getInt(start + 8))
                    .putChar(start + 8, headers.getChar(slot + Ring.VLAN_TYPE))
                    .putChar(start + 10, headers.getChar(slot + Ring.VLAN_TAG));
            start -= Ethernet.TAG_LENGTH;
            length += Ethernet.TAG_LENGTH;
        }
        if (filter.confirms(frames, start, length)) {
            handler.onFrame(frames, start, length);
        }
    }

    @Override
    public boolean arm() throws Errno {
        requireOpen();
        releaseSlot();
        // A device that goes down leaves an error, which keeps the descriptor ready until it is read.
        // That shows as a sleep that ends without a frame.
        if (!receivedSinceArming) {
            readOption(SOL_SOCKET, SO_ERROR);
        }
        receivedSinceArming = false;
        return (received.status(head) & TP_STATUS_USER) == 0;
    }

    @Override
    public int descriptor() {
        return socket;
    }

    @Override
    public long sendDrops() {
        return sends.drops();
    }

    @Override
    public OptionalLong receiveDrops() throws Errno {
        requireOpen();
        // Reading resets the kernel's counts.
        readOption(SOL_PACKET, PACKET_STATISTICS);
        receiveDrops += Integer.toUnsignedLong(option.getInt(TPACKET_STATS__TP_DROPS));
        return OptionalLong.of(receiveDrops);
    }

    private void readOption(int level, int name) throws Errno {
        option.putInt(SIZEOF_TPACKET_STATS, SIZEOF_TPACKET_STATS);
        if (!tryGet(socket, level, name, optionAddress, optionAddress + SIZEOF_TPACKET_STATS)) {
            throw new Errno("cannot read a socket option", HotCall.likelyErrno());
        }
    }

    private void requireOpen() {
        if (closed) {
            throw new IllegalStateException("the socket is closed");
        }
    }

    @Override
    public void close() {
        if (!closed) {
            closed = true;
            mapping.close();
            Libc.close(socket);
            Libc.close(plainSocket);
        }
    }
}
