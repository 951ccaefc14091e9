package dev.weft.shm;

import dev.weft.linux.Errno;
import dev.weft.spi.Address;
import dev.weft.spi.Binding;
import dev.weft.spi.LinkHandler;
import dev.weft.spi.StreamLink;
import java.io.IOException;
import java.net.BindException;
import java.net.StandardProtocolFamily;
import java.net.URI;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A listener. It owns no file: it claims its name, and answers each {@link Invitation} with one byte. */
final class ShmBinding implements Binding {
    static final byte ACCEPTED = 1;
    static final byte TOO_MANY_LINKS = 2;
    static final byte CANNOT_MAP = 3;

    private static final Logger LOG = LoggerFactory.getLogger(ShmBinding.class);

    private final ShmPort port;
    private final ShmAddress address;
    private final Function<StreamLink, LinkHandler> acceptor;
    private final InvitationWatcher watcher;
    private final Claim claim;
    private boolean isClosed;

    ShmBinding(ShmPort port, ShmAddress address, Function<StreamLink, LinkHandler> acceptor) throws IOException {
        this.port = port;
        this.address = address;
        this.acceptor = acceptor;
        watcher = port.transport.watcher();
        claim = Claim.take(port.transport.directory, address.listenerId());
        try {
            if (claim.hasRival()) {
                throw new BindException("another listener has the name " + address.name());
            }
        } catch (IOException e) {
            claim.close();
            throw e;
        }
        watcher.add(address.listenerId(), invitation -> port.context.execute(() -> answer(invitation)));
    }

    private void answer(Invitation invitation) {
        SocketChannel socket = null;
        try {
            if (!invitation.isOurs()) {
                return;
            }
            socket = openSocket();
            socket.configureBlocking(false);
            if (socket.connect(invitation.bell()) && !isClosed && accept(invitation, socket)) {
                socket = null;
            }
        } catch (IOException e) {
            LOG.debug("Cannot answer {}, whose dialler has probably given up", invitation.folder(), e);
        } finally {
            invitation.remove();
            Quietly.close(socket);
        }
    }

    /** Without a socket the dialler cannot be told why, so this end's log must say. */
    private SocketChannel openSocket() throws IOException {
        try {
            return SocketChannel.open(StandardProtocolFamily.UNIX);
        } catch (IOException e) {
            LOG.warn("Cannot answer a dial to {}: {}. Raise ulimit -n, or close links", address, e.getMessage());
            throw e;
        }
    }

    /** Returns whether a link has taken over the socket. */
    private boolean accept(Invitation invitation, SocketChannel socket) throws IOException {
        if (!port.transport.admitLink()) {
            reply(socket, TOO_MANY_LINKS);
            return false;
        }
        Segment segment;
        try {
            segment = Segment.open(invitation.rings(), port.transport.isCrowded());
        } catch (IOException e) {
            port.transport.linkClosed();
            if (e instanceof Errno errno && errno.code() == Errno.ENOENT) {
                throw e; // The dialler has given up, which is worth no warning.
            }
            reply(socket, CANNOT_MAP);
            LOG.warn("Refused a link to {}: {}", address, e.getMessage());
            return false;
        }
        String dialler = Dial.describe(invitation.diallerId());
        ShmLink link = new ShmLink(port, segment, Segment.LISTENER, socket, address.toString(), dialler);
        try {
            port.context.register(socket, SelectionKey.OP_READ, link::onRing);
            reply(socket, ACCEPTED);
        } catch (IOException e) {
            link.close();
            throw e;
        }
        link.start(acceptor.apply(link));
        return true;
    }

    private void reply(SocketChannel socket, byte verdict) throws IOException {
        socket.write(port.scratch.clear().put(verdict).flip());
    }

    @Override
    public List<Address> addresses() {
        return List.of(address.encode());
    }

    @Override
    public Optional<URI> uri() {
        return Optional.of(URI.create(address.toString()));
    }

    @Override
    public boolean isUriDialable() {
        return true;
    }

    @Override
    public void close() {
        if (!isClosed) {
            isClosed = true;
            watcher.remove(address.listenerId());
            claim.close();
            port.closed(this);
        }
    }
}
