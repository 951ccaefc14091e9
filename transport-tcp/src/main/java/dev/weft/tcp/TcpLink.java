package dev.weft.tcp;

import static java.nio.channels.SelectionKey.OP_CONNECT;
import static java.nio.channels.SelectionKey.OP_READ;
import static java.nio.channels.SelectionKey.OP_WRITE;

import dev.weft.spi.BorrowingLink;
import dev.weft.spi.FileLink;
import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.LinkHandler;
import dev.weft.spi.StreamLink;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One TCP connection. Its socket buffers are left to the kernel, since setting a size turns off their tuning. */
final class TcpLink implements BorrowingLink, FileLink {
    private static final int READS_PER_TURN = 4;
    /** After a large message another is likely: a short look finds its header, and the rest needs no copy. */
    private static final int PEEK_BYTES = 4096;

    private static final int WAITING = OP_CONNECT | OP_WRITE;

    private final TcpPort port;
    private final SocketChannel channel;
    private final SelectionKey key;
    private final InetSocketAddress remote;
    private String device;
    private InetSocketAddress local;
    private @Nullable LinkHandler handler;
    /** The interface that the link was dialled from, until it has connected. */
    private @Nullable InterfaceDescription diallingFrom;

    /** The kernel reports an error once. After a time-out, reads and writes look as if the peer had closed. */
    private @Nullable IOException firstFailure;

    private int interests;
    private boolean expectsLargeMessage;
    private boolean isClosed;

    private TcpLink(TcpPort port, SocketChannel channel, String device, InetSocketAddress remote) throws IOException {
        this.port = port;
        this.channel = channel;
        this.device = device;
        this.remote = remote;
        this.local = (InetSocketAddress) channel.getLocalAddress();
        channel.setOption(StandardSocketOptions.TCP_NODELAY, true);
        this.key = port.context.register(channel, 0, this::onReady);
        port.opened(this);
    }

    /** Takes over a channel whose connect has begun. */
    static TcpLink dialled(
            TcpPort port, SocketChannel channel, InterfaceDescription from, InetSocketAddress to, LinkHandler handler)
            throws IOException {
        TcpLink link = new TcpLink(port, channel, from.device(), to);
        link.handler = handler;
        link.diallingFrom = from;
        // A channel that connected at once never reports OP_CONNECT, but is writable.
        link.setInterests(channel.isConnected() ? OP_WRITE : OP_CONNECT);
        return link;
    }

    static TcpLink accept(
            TcpPort port, SocketChannel channel, String device, Function<StreamLink, LinkHandler> acceptor)
            throws IOException {
        channel.configureBlocking(false);
        TcpLink link = new TcpLink(port, channel, device, (InetSocketAddress) channel.getRemoteAddress());
        link.setInterests(OP_READ);
        link.handler = acceptor.apply(link);
        return link;
    }

    /** An open socket that belongs to no worker. The kernel keeps what arrives meanwhile. */
    record Released(SocketChannel channel, String device) implements Closeable {
        @Override
        public void close() {
            Sockets.close(channel);
        }
    }

    /** Leaves the port as {@link #close} does, but keeps the socket open. */
    Released release() {
        isClosed = true;
        setInterests(0);
        key.cancel();
        port.closed(this);
        return new Released(channel, device);
    }

    LinkHandler handler() {
        return Objects.requireNonNull(handler);
    }

    private void onReady(SelectionKey selected) {
        if (isClosed) {
            return;
        }
        if (diallingFrom != null) {
            finishConnect(diallingFrom);
            return;
        }
        int ready = selected.readyOps() & interests;
        if ((ready & OP_READ) != 0 && read() > 0 && !isClosed) {
            port.hot.selected(this);
        }
        if ((ready & OP_WRITE) != 0 && !isClosed) {
            setInterests(interests & ~OP_WRITE);
            handler().onWritable();
        }
    }

    private void finishConnect(InterfaceDescription from) {
        try {
            if (!channel.finishConnect()) {
                return;
            }
            local = (InetSocketAddress) channel.getLocalAddress();
            if (local.equals(remote)) {
                // The kernel gave this socket the very port that it dialled, so no listener holds that port.
                throw new ConnectException("Connection refused");
            }
        } catch (IOException e) {
            fail(Failures.ofDial(from, remote, e));
            return;
        }
        // The kernel has the last word on the route, and shows it by the source address that it picks.
        List<String> holders = Topology.of(from).holdersOf(local.getAddress());
        if (!holders.contains(device) && !local.getAddress().isLoopbackAddress()) {
            // An address that no device held when the host was read belongs to one that is not known yet.
            device = holders.isEmpty() ? Addresses.text(local.getAddress()) : holders.get(0);
        }
        diallingFrom = null;
        setInterests(OP_READ);
        handler().onConnected();
    }

    /** Hands what has arrived to the handler, and returns how many bytes that was. */
    int read() {
        LinkHandler receiver = handler();
        int total = 0;
        for (int turn = 0; turn < READS_PER_TURN && !isClosed; turn++) {
            ByteBuffer target = receiver.receiveTarget();
            ByteBuffer into = target != null ? target : port.received.clear();
            if (target == null && expectsLargeMessage) {
                into.limit(PEEK_BYTES);
            }
            int count = receive(into);
            if (count <= 0) {
                break;
            }
            total += count;
            boolean isShort = into.hasRemaining();
            expectsLargeMessage = target != null || (expectsLargeMessage && isShort);
            if (target != null) {
                receiver.onTargetFilled(count);
            } else {
                receiver.onBytes(into.flip());
            }
            if (isShort) {
                break;
            }
        }
        return total;
    }

    private int receive(ByteBuffer into) {
        int count;
        try {
            count = channel.read(into);
        } catch (IOException e) {
            fail(broken(e));
            return -1;
        }
        if (count < 0) {
            fail(firstFailure != null ? firstFailure : new EOFException(remoteAddress() + " closed the link"));
        }
        return count;
    }

    private IOException broken(IOException cause) {
        if (firstFailure == null) {
            firstFailure = Failures.ofLink(remote, cause);
        }
        return firstFailure;
    }

    private void fail(IOException cause) {
        close();
        handler().onFailed(cause);
    }

    @Override
    public void write(ByteBuffer bytes) throws IOException {
        try {
            if (bytes.isDirect()) {
                channel.write(bytes);
            } else {
                writeStaged(bytes);
            }
        } catch (IOException e) {
            throw broken(e);
        }
        if (bytes.hasRemaining()) {
            setInterests(interests | OP_WRITE);
        }
    }

    private void writeStaged(ByteBuffer heap) throws IOException {
        ByteBuffer staging = port.staging;
        do {
            int length = Math.min(heap.remaining(), staging.capacity());
            staging.clear().put(0, heap, heap.position(), length).limit(length);
            heap.position(heap.position() + channel.write(staging));
        } while (heap.hasRemaining() && !staging.hasRemaining());
    }

    @Override
    public void writeBorrowed(ByteBuffer head, ByteBuffer body) throws IOException {
        if (!head.isDirect() || !head.hasRemaining()) {
            if (head.hasRemaining()) {
                write(head);
            }
            if (!head.hasRemaining()) {
                write(body);
            }
            return;
        }
        ByteBuffer[] both = port.gathered;
        both[0] = head;
        both[1] = body;
        try {
            channel.write(both);
        } catch (IOException e) {
            throw broken(e);
        } finally {
            Arrays.fill(both, null);
        }
        if (head.hasRemaining() || body.hasRemaining()) {
            setInterests(interests | OP_WRITE);
        }
    }

    @Override
    public int writeFile(FileChannel file, long position, int length) throws IOException {
        int written;
        try {
            written = (int) file.transferTo(position, length, channel);
        } catch (IOException e) {
            throw broken(e);
        }
        if (written < length) {
            setInterests(interests | OP_WRITE);
        }
        return written;
    }

    void readBySelector(boolean selected) {
        setInterests(selected ? interests | OP_READ : interests & ~OP_READ);
    }

    private void setInterests(int wanted) {
        if (wanted != interests) {
            port.countWaiting(Integer.signum(wanted & WAITING) - Integer.signum(interests & WAITING));
            interests = wanted;
            // A failed connect, or an interrupt, closes the channel by itself.
            if (key.isValid()) {
                key.interestOps(wanted);
            }
        }
    }

    @Override
    public String localDevice() {
        return device;
    }

    @Override
    public String localAddress() {
        return Addresses.text(local);
    }

    @Override
    public String remoteAddress() {
        return Addresses.text(remote);
    }

    @Override
    public String remoteHost() {
        return Addresses.text(remote.getAddress());
    }

    @Override
    public boolean isRemoteEndLocal() {
        return remote.getAddress().isLoopbackAddress() || remote.getAddress().equals(local.getAddress());
    }

    @Override
    public void close() {
        if (!isClosed) {
            isClosed = true;
            Sockets.close(channel);
            setInterests(0);
            port.closed(this);
        }
    }
}
