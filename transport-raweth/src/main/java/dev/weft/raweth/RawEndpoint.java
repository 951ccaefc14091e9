package dev.weft.raweth;

import dev.weft.raweth.frame.Ethernet;
import dev.weft.raweth.frame.FrameBuilder;
import dev.weft.raweth.io.FrameHandler;
import dev.weft.raweth.io.FrameSocket;
import dev.weft.spi.Address;
import dev.weft.spi.DatagramEndpoint;
import dev.weft.spi.DatagramHandler;
import dev.weft.spi.DatagramLink;
import dev.weft.spi.NetworkDevice;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/** Carries each datagram in one frame: the Ethernet header, any tag, the receiver's endpoint id, and the datagram. */
final class RawEndpoint implements DatagramEndpoint {
    static final int ID_LENGTH = Integer.BYTES;

    private final RawEthPort port;
    private final NetworkDevice device;
    private final RawAddress address;
    private final int vlanPriority;
    private final CompletableFuture<FrameSocket> opening;
    private final DatagramHandler handler;
    private final FrameHandler receiver = this::onFrame;

    /** Null until it has been opened, and after {@link #close}. */
    private @Nullable FrameSocket socket;

    private @Nullable IOException armFailure;
    private boolean backlogged;
    private boolean polling;
    private boolean closed;

    RawEndpoint(
            RawEthPort port,
            NetworkDevice device,
            RawAddress address,
            int vlanPriority,
            CompletableFuture<FrameSocket> opening,
            DatagramHandler handler) {
        this.port = port;
        this.device = device;
        this.address = address;
        this.vlanPriority = vlanPriority;
        this.opening = opening;
        this.handler = handler;
    }

    @Override
    public Address address() {
        return address.on(device.name());
    }

    @Override
    public int maxDatagramSize() {
        return device.mtu() - ID_LENGTH;
    }

    @Override
    public Future<?> readiness() {
        return opening.copy();
    }

    @Override
    public DatagramLink linkTo(Address remote) {
        return new Link(RawAddress.of(remote));
    }

    @Override
    public void flush() throws IOException {
        if (socket != null) {
            backlogged = !socket.flush();
        }
    }

    boolean isBacklogged() {
        return backlogged;
    }

    int poll() {
        if (closed) {
            return 0;
        }
        polling = true;
        try {
            if (socket == null) {
                return adoptSocket();
            }
            if (armFailure != null) {
                return fail(armFailure);
            }
            if (backlogged) {
                backlogged = !socket.flush();
            }
            return socket.poll(receiver);
        } catch (IOException e) {
            return fail(e);
        } finally {
            polling = false;
            if (closed) {
                port.release(opening);
            }
        }
    }

    private int adoptSocket() throws IOException {
        if (!opening.isDone()) {
            return 0;
        }
        try {
            socket = opening.join();
        } catch (CompletionException e) {
            throw e.getCause() instanceof IOException cause
                    ? cause
                    : new IOException("cannot open " + device.name() + ": " + e.getCause(), e.getCause());
        }
        port.watch(socket);
        return 1;
    }

    private int fail(IOException cause) {
        if (!closed) {
            handler.onFailed(cause);
            close();
        }
        return 1;
    }

    private void onFrame(ByteBuffer buffer, int offset, int length) {
        // The socket's rule has matched the EtherType, so anything else in its place is a tag.
        int id = offset + Ethernet.HEADER_LENGTH;
        if (length >= Ethernet.HEADER_LENGTH && buffer.getChar(id - Character.BYTES) != address.etherType()) {
            id += Ethernet.TAG_LENGTH;
        }
        if (!closed && id + ID_LENGTH <= offset + length && buffer.getInt(id) == address.endpoint()) {
            handler.onDatagram(buffer.limit(offset + length).position(id + ID_LENGTH));
        }
    }

    boolean arm() {
        try {
            return socket == null ? !opening.isDone() : socket.arm();
        } catch (IOException e) {
            armFailure = e;
            return false;
        }
    }

    @Override
    public void close() {
        if (closed) {
            return;
        }
        closed = true;
        port.forget(this, socket);
        socket = null;
        // A handler that closes this endpoint may still be reading the ring.
        if (!polling) {
            port.release(opening);
        }
    }

    private final class Link implements DatagramLink {
        private final RawAddress remote;
        private final int headerLength;
        private final long headerStart;
        private final long headerMiddle;
        private final long headerEnd;
        private @Nullable ByteBuffer claimed;
        private int start;

        Link(RawAddress remote) {
            this.remote = remote;
            FrameBuilder builder =
                    new FrameBuilder().macs(address.mac(), remote.mac()).etherType(address.etherType());
            if (address.vlan() != 0) {
                builder.vlan(address.vlan(), vlanPriority, false);
            }
            ByteBuffer header = ByteBuffer.allocate(Ethernet.MIN_FRAME_LENGTH);
            builder.build(header.putInt(builder.headerLength(), remote.endpoint()), 0, ID_LENGTH);
            headerLength = builder.headerLength() + ID_LENGTH;
            headerStart = header.getLong(0);
            headerMiddle = header.getLong(Long.BYTES);
            headerEnd = header.getLong(headerLength - Long.BYTES);
        }

        @Override
        public @Nullable ByteBuffer claim() throws IOException {
            ByteBuffer room = socket == null ? null : socket.claim();
            claimed = room;
            if (room == null) {
                return null;
            }
            start = room.position();
            return room.putLong(start, headerStart)
                    .putLong(start + Long.BYTES, headerMiddle)
                    .putLong(start + headerLength - Long.BYTES, headerEnd)
                    .position(start + headerLength);
        }

        @Override
        public void commit(int length) {
            ByteBuffer room = claimed;
            if (room == null || socket == null) {
                throw new IllegalStateException("nothing has been claimed");
            }
            claimed = null;
            int end = headerLength + length;
            if (end < Ethernet.MIN_FRAME_LENGTH) {
                // Some drivers do not pad, and the slot still holds bytes that were meant for another peer.
                for (room.clear(); end < Ethernet.MIN_FRAME_LENGTH; end++) {
                    room.put(start + end, (byte) 0);
                }
            }
            socket.commit(end);
        }

        @Override
        public String remoteAddress() {
            return remote.toString();
        }

        @Override
        public String remoteHost() {
            return Ethernet.formatMac(remote.mac());
        }
    }
}
