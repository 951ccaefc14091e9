package dev.weft.shm;

import dev.weft.Access;
import dev.weft.linux.Errno;
import dev.weft.spi.BorrowingLink;
import dev.weft.spi.LinkHandler;
import dev.weft.spi.MemoryRange;
import dev.weft.spi.RemoteMemoryLink;
import dev.weft.spi.TransportException;
import java.io.IOException;
import java.net.ConnectException;
import java.net.StandardProtocolFamily;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.SelectionKey;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The dialler's end of a link. It publishes an {@link Invitation}, and once that is accepted stands for the link. */
final class Dial implements BorrowingLink, RemoteMemoryLink {
    private static final byte NO_VERDICT = 0;

    private final ShmPort port;
    private final ShmAddress remote;
    private final LinkHandler handler;
    private final long id;
    private Invitation invitation;
    private @Nullable Claim claim;
    private @Nullable Segment segment;
    private @Nullable ServerSocketChannel server;
    private @Nullable SocketChannel socket;
    private @Nullable ShmLink link;
    private boolean isClosed;

    private Dial(ShmPort port, ShmAddress remote, LinkHandler handler) {
        this.port = port;
        this.remote = remote;
        this.handler = handler;
        this.id = port.transport.randomId();
        this.invitation = new Invitation(port.transport.directory, remote.listenerId(), id, true);
    }

    static Dial start(ShmPort port, ShmAddress remote, LinkHandler handler) throws IOException {
        Path directory = port.transport.directory;
        if (!Claim.isTaken(directory, remote.listenerId())) {
            throw new ConnectException("no process of this user listens at " + remote + " in " + directory);
        }
        if (!port.transport.admitLink()) {
            throw new TransportException("this node has reached shm.max-links", "raise that setting");
        }
        Dial dial = new Dial(port, remote, handler);
        try {
            port.opened(dial);
            dial.invite(directory);
            return dial;
        } catch (IOException | RuntimeException | Error e) {
            dial.close();
            if (e instanceof Errno errno && errno.code() == Errno.ENOSPC) {
                throw new TransportException(
                        directory + " is full", "free some of it or enlarge it, as docker's --shm-size does", e);
            }
            throw e;
        }
    }

    static String describe(long diallerId) {
        return "dialler " + HexFormat.of().toHexDigits(diallerId);
    }

    private void invite(Path directory) throws IOException {
        claim = Claim.take(directory, id);
        invitation.create();
        segment = Segment.create(invitation.rings(), port.transport.maxRingSize, port.transport.isCrowded());
        ServerSocketChannel opened = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
        server = opened;
        opened.bind(invitation.bell()).configureBlocking(false);
        port.context.register(opened, SelectionKey.OP_ACCEPT, key -> onCall(opened));
        invitation = invitation.publish();
        port.pendingDials.add(this);
    }

    private void onCall(ServerSocketChannel called) {
        try {
            SocketChannel accepted = called.accept();
            if (accepted != null) {
                socket = accepted;
                called.close();
                accepted.configureBlocking(false);
                port.context.register(accepted, SelectionKey.OP_READ, key -> onReadable(accepted, key));
            }
        } catch (IOException e) {
            fail(e);
        }
    }

    private void onReadable(SocketChannel accepted, SelectionKey key) {
        if (link != null) {
            link.onRing(key);
            return;
        }
        try {
            int count = accepted.read(port.scratch.clear().limit(1));
            if (count == 0) {
                return;
            }
            checkVerdict(count < 0 ? NO_VERDICT : port.scratch.get(0));
        } catch (IOException e) {
            fail(e);
            return;
        }
        withdrawInvitation();
        Objects.requireNonNull(segment).settleRestingSize();
        link = new ShmLink(port, segment, Segment.DIALLER, accepted, localAddress(), remoteAddress());
        link.start(handler);
        handler.onConnected();
    }

    private static void checkVerdict(byte verdict) throws IOException {
        switch (verdict) {
            case ShmBinding.ACCEPTED -> {}
            case ShmBinding.TOO_MANY_LINKS ->
                throw new TransportException("the peer has reached shm.max-links", "raise that setting there");
            case ShmBinding.CANNOT_MAP ->
                throw new TransportException("the peer cannot map the rings", "see its log for the cause");
            case NO_VERDICT -> throw stoppedListening();
            default -> throw new TransportException("the peer refused the link with code " + verdict, "");
        }
    }

    private static ConnectException stoppedListening() {
        return new ConnectException("the peer has stopped listening");
    }

    long listenerId() {
        return remote.listenerId();
    }

    /** Fails the dial, unless the listener has called before it went. */
    void onListenerGone() {
        if (!isClosed && server != null && socket == null) {
            onCall(server);
            if (socket == null) {
                fail(stoppedListening());
            }
        }
    }

    private void fail(IOException cause) {
        if (!isClosed) {
            close();
            handler.onFailed(cause);
        }
    }

    private void withdrawInvitation() {
        port.closed(this);
        port.pendingDials.remove(this);
        invitation.remove();
        Quietly.close(server);
        if (claim != null) {
            claim.close();
        }
    }

    @Override
    public void write(ByteBuffer bytes) throws IOException {
        if (link == null) {
            throw new ClosedChannelException();
        }
        link.write(bytes);
    }

    @Override
    public void writeBorrowed(ByteBuffer head, ByteBuffer body) throws IOException {
        if (link == null) {
            throw new ClosedChannelException();
        }
        link.writeBorrowed(head, body);
    }

    @Override
    public Optional<Exposure> expose(MemoryRange memory, Access access, Consumer<byte[]> onReady) {
        return link == null ? Optional.empty() : link.expose(memory, access, onReady);
    }

    @Override
    public Optional<Window> attach(byte[] descriptor, long size, Access access) throws IOException {
        return link == null ? Optional.empty() : link.attach(descriptor, size, access);
    }

    @Override
    public String localDevice() {
        return ShmAddress.DEVICE;
    }

    @Override
    public String localAddress() {
        return describe(id);
    }

    @Override
    public String remoteAddress() {
        return remote.toString();
    }

    @Override
    public int footprint() {
        return Objects.requireNonNull(segment).footprint();
    }

    @Override
    public void close() {
        if (link != null) {
            link.close();
        } else if (!isClosed) {
            isClosed = true;
            withdrawInvitation();
            Quietly.close(socket);
            if (segment != null) {
                segment.close();
            }
            port.transport.linkClosed();
        }
    }
}
