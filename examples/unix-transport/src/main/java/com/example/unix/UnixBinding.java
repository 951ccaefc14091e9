package com.example.unix;

import dev.weft.spi.Address;
import dev.weft.spi.Binding;
import dev.weft.spi.LinkHandler;
import dev.weft.spi.StreamLink;
import dev.weft.spi.TransportException;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.URI;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.SelectionKey;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Function;

/** A listening socket, at the URI's path or else at a random one in the temporary folder. */
final class UnixBinding implements Binding {
    private static final int BACKLOG = 4096;

    private final UnixPort port;
    private final Optional<URI> uri;
    private final Function<StreamLink, LinkHandler> acceptor;
    private final Path path;
    private final ServerSocketChannel server;

    UnixBinding(UnixPort port, Optional<URI> uri, Function<StreamLink, LinkHandler> acceptor) throws IOException {
        this.port = port;
        this.uri = uri;
        this.acceptor = acceptor;
        this.path = uri.map(Addresses::pathOf)
                .orElseGet(() -> Path.of(System.getProperty("java.io.tmpdir"), UUID.randomUUID() + ".sock"));
        this.server = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
        try {
            server.bind(UnixDomainSocketAddress.of(path), BACKLOG).configureBlocking(false);
            port.context.register(server, SelectionKey.OP_ACCEPT, key -> accept());
        } catch (IOException e) {
            server.close();
            throw new TransportException(
                    "cannot listen at " + path + ": " + e.getMessage(),
                    "choose a short path in a folder that you can write to, and delete any socket left there",
                    e);
        }
        port.bindings.add(this);
    }

    @Override
    public List<Address> addresses() {
        return List.of(Addresses.encode(path.toString()));
    }

    @Override
    public Optional<URI> uri() {
        return uri;
    }

    @Override
    public boolean isUriDialable() {
        return uri.isPresent();
    }

    @Override
    public void close() {
        if (port.bindings.remove(this)) {
            UnixPort.release(server);
            UnixPort.release(() -> Files.deleteIfExists(path));
        }
    }

    private void accept() {
        SocketChannel channel = null;
        try {
            channel = server.accept();
            if (channel != null) {
                channel.configureBlocking(false);
                new UnixLink(port, channel, path.toString(), "unnamed", false, acceptor);
            }
        } catch (IOException e) {
            // Only this link is lost; its dialler sees that and reports it.
            if (channel != null) {
                UnixPort.release(channel);
            }
        }
    }
}
