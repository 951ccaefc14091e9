package dev.weft.tcp;

import dev.weft.spi.Address;
import dev.weft.spi.Binding;
import dev.weft.spi.HandOverPort;
import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.LinkHandler;
import dev.weft.spi.ListenRequest;
import dev.weft.spi.PortContext;
import dev.weft.spi.StreamLink;
import java.io.Closeable;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.util.ArrayDeque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;

/** One worker's sockets. The selector drives them, except for the one that {@link HotLink} reads directly. */
final class TcpPort implements HandOverPort {
    private static final int RECEIVE_BYTES = 256 * 1024;
    private static final int STAGING_BYTES = 64 * 1024;

    final PortContext context;
    final HotLink hot = new HotLink();
    /** Shared by all links, so that an idle one holds no buffer. */
    final ByteBuffer received = ByteBuffer.allocateDirect(RECEIVE_BYTES);
    /** Heap bytes pass through here. The JDK would copy all of them, into direct memory of that size, on every try. */
    final ByteBuffer staging = ByteBuffer.allocateDirect(STAGING_BYTES);
    /** The argument of a gathering write. */
    final ByteBuffer[] gathered = new ByteBuffer[2];

    private final Set<TcpLink> links = new HashSet<>();
    private final Set<TcpBinding> bindings = new HashSet<>();
    private final ArrayDeque<Acceptor> resting = new ArrayDeque<>();
    private int waitingLinks;
    private boolean hasClosedChannel;

    TcpPort(PortContext context) {
        this.context = context;
    }

    @Override
    public boolean connectsInKernel() {
        return true;
    }

    @Override
    public Binding listen(ListenRequest request, Function<StreamLink, LinkHandler> acceptor) throws IOException {
        TcpBinding binding = TcpBinding.open(this, request, acceptor);
        bindings.add(binding);
        return binding;
    }

    @Override
    public Closeable release(StreamLink link) {
        return ((TcpLink) link).release();
    }

    @Override
    public StreamLink adopt(Closeable released, LinkHandler handler) throws IOException {
        TcpLink.Released socket = (TcpLink.Released) released;
        return TcpLink.accept(this, socket.channel(), socket.device(), link -> handler);
    }

    @Override
    public StreamLink dial(InterfaceDescription local, Address remote, LinkHandler handler) throws IOException {
        InetSocketAddress plain = Addresses.decode(remote);
        SocketChannel channel = null;
        try {
            channel = Sockets.openFor(plain.getAddress());
            channel.configureBlocking(false);
            // Binding every socket would use up local ports sooner, and hide that a route has moved.
            String source = local.properties().get(Sources.SOURCE);
            if (source != null) {
                channel.bind(new InetSocketAddress(Addresses.parseLiteral(source), 0));
            }
            channel.connect(new InetSocketAddress(Addresses.inZoneOf(local, plain.getAddress()), plain.getPort()));
            return TcpLink.dialled(this, channel, local, plain, handler);
        } catch (IOException e) {
            Sockets.close(channel);
            throw Failures.ofDial(local, plain, e);
        } catch (RuntimeException | Error e) {
            Sockets.close(channel);
            throw e;
        }
    }

    @Override
    public int poll() {
        while (!resting.isEmpty() && nanosUntilDeadline() == 0) {
            resting.remove().resume();
        }
        return hot.poll();
    }

    @Override
    public boolean needsSelect() {
        // The JDK releases a closed channel's socket only in the next selection.
        if (hasClosedChannel) {
            hasClosedChannel = false;
            return true;
        }
        if (waitingLinks > 0) {
            return true;
        }
        return hot.isSet() ? links.size() > 1 && hot.isTurnOfOthers() : !links.isEmpty();
    }

    @Override
    public boolean arm() {
        hot.cool();
        return true;
    }

    @Override
    public long nanosUntilDeadline() {
        Acceptor first = resting.peek();
        return first == null ? Long.MAX_VALUE : Math.max(0, first.resumeAt() - context.nanoTime());
    }

    @Override
    public void close() {
        List.copyOf(bindings).forEach(TcpBinding::close);
        List.copyOf(links).forEach(TcpLink::close);
    }

    void opened(TcpLink link) {
        links.add(link);
    }

    void closed(TcpLink link) {
        links.remove(link);
        hot.forget(link);
        hasClosedChannel = true;
    }

    void closed(TcpBinding binding) {
        bindings.remove(binding);
        hasClosedChannel = true;
    }

    /** Counts the links that wait to connect or to write, which only the selector can tell them. */
    void countWaiting(int change) {
        waitingLinks += change;
    }

    void rest(Acceptor acceptor) {
        resting.add(acceptor);
    }
}
