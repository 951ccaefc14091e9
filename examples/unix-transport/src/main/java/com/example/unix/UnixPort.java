package com.example.unix;

import dev.weft.spi.Address;
import dev.weft.spi.Binding;
import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.LinkHandler;
import dev.weft.spi.ListenRequest;
import dev.weft.spi.PortContext;
import dev.weft.spi.StreamLink;
import dev.weft.spi.StreamPort;
import java.io.IOException;
import java.net.ConnectException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;

/** The sockets of one worker. All its work is driven by the worker's selector, so it needs no {@code poll}. */
final class UnixPort implements StreamPort {
    final PortContext context;

    /** One buffer serves every link, because a handler takes all the bytes before it returns. */
    final ByteBuffer readBuffer;

    final Set<UnixLink> links = new HashSet<>();
    final Set<UnixBinding> bindings = new HashSet<>();

    UnixPort(PortContext context, int readBufferSize) {
        this.context = context;
        this.readBuffer = ByteBuffer.allocateDirect(readBufferSize);
    }

    @Override
    public Binding listen(ListenRequest request, Function<StreamLink, LinkHandler> acceptor) throws IOException {
        return new UnixBinding(this, request.secondary() ? Optional.empty() : request.uri(), acceptor);
    }

    @Override
    public StreamLink dial(InterfaceDescription local, Address remote, LinkHandler handler) throws IOException {
        UnixDomainSocketAddress target = UnixDomainSocketAddress.of(Addresses.decode(remote));
        SocketChannel channel = SocketChannel.open(StandardProtocolFamily.UNIX);
        try {
            channel.configureBlocking(false);
            channel.connect(target);
            return new UnixLink(this, channel, "unnamed", target.toString(), true, link -> handler);
        } catch (IOException e) {
            channel.close();
            // A dead listener's file refuses with ConnectException. One that was removed means the same.
            if (Files.notExists(target.getPath())) {
                throw new ConnectException("nothing listens at " + target);
            }
            throw e;
        }
    }

    @Override
    public boolean connectsInKernel() {
        return true;
    }

    @Override
    public void close() {
        List.copyOf(bindings).forEach(UnixBinding::close);
        List.copyOf(links).forEach(UnixLink::close);
    }

    static void release(java.io.Closeable resource) {
        try {
            resource.close();
        } catch (IOException e) {
            System.getLogger(UnixPort.class.getName()).log(System.Logger.Level.WARNING, "Cleaning up failed", e);
        }
    }
}
