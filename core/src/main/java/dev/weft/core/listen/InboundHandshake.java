package dev.weft.core.listen;

import dev.weft.ConnectionPath;
import dev.weft.ErrorCode;
import dev.weft.MessageHandler;
import dev.weft.Peer;
import dev.weft.WeftException;
import dev.weft.core.link.Channel;
import dev.weft.core.link.MovingChannel;
import dev.weft.core.loop.Timers;
import dev.weft.core.session.HandshakeLimiter;
import dev.weft.core.session.Limits;
import dev.weft.core.session.Session;
import dev.weft.core.session.StandbyLinks;
import dev.weft.core.session.WorkerContext;
import dev.weft.core.tls.Identity;
import dev.weft.core.wire.Attach;
import dev.weft.core.wire.Frame;
import dev.weft.core.wire.FrameHeader;
import dev.weft.core.wire.FrameParser;
import dev.weft.core.wire.Hello;
import dev.weft.core.wire.Reset;
import dev.weft.core.wire.Terms;
import dev.weft.core.wire.Welcome;
import dev.weft.spi.PeerText;
import dev.weft.spi.StreamLink;
import java.io.IOException;
import java.net.ProtocolException;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;

/** The listener's side of one link's handshake, until the link joins a session. */
final class InboundHandshake implements Channel.Owner {
    private static final Logger LOG = LoggerFactory.getLogger(InboundHandshake.class);

    private static final int SMALL_FRAME = 20 << 10;

    private final Acceptor acceptor;
    private final WorkerContext worker;
    private final Channel channel;
    private final HandshakeLimiter.Place place;
    private final String remoteAddress;
    private final Timers.Timer deadline;
    private @Nullable Hello hello;
    private @Nullable Welcome welcome;
    private @Nullable MovingChannel moving;
    private long acknowledged;
    private long limit;
    private int probes;
    private boolean hasCaughtUp;

    InboundHandshake(Acceptor acceptor, Channel channel, HandshakeLimiter.Place place) {
        this.place = place;
        this.acceptor = acceptor;
        this.worker = acceptor.worker();
        this.channel = channel;
        this.remoteAddress = PeerText.escape(channel.wire().remoteAddress());
        this.deadline = worker.loop().timers().create(this::onTimeout);
        deadline.startAwake(worker.limits().handshakeTimeout());
        channel.whenClosed(this::end);
        place.whenDisplaced(this::onDisplaced);
    }

    void onHello(Hello greeting) {
        hello = greeting;
        acceptor.answer(this);
    }

    Hello hello() {
        return Objects.requireNonNull(hello);
    }

    Peer peer() {
        return new Peer(hello().terms().nodeId(), channel.peerCertificates());
    }

    ConnectionPath firstPath() {
        StreamLink wire = channel.wire();
        return new ConnectionPath(
                channel.port().name(), wire.localDevice(), "", wire.localAddress(), remoteAddress, "the first link");
    }

    /** Hands the link to {@code target}'s worker. If it cannot go, this worker answers and suggests that one's addresses. */
    void answerAt(Acceptor target) {
        Optional<Advertisement> elsewhere = target.advertiser()
                .current()
                .filter(other ->
                        !target.equals(acceptor) && !target.worker().loop().isStopped());
        if (elsewhere.isPresent() && target.adopts(channel.port().name())) {
            // Not now, since the link may be in the middle of a read.
            worker.loop().execute(() -> moveTo(target));
        } else if (!channel.isClosed()) {
            String device = channel.wire().localDevice();
            if (!hasCaughtUp && acceptor.advertiser().misses(channel.port().name(), device)) {
                // The device may be a tunnel, or one that the settings exclude.
                hasCaughtUp = true;
                acceptor.advertiser().catchUp(device, () -> answerAt(target));
                return;
            }
            welcome = acceptor.advertiser()
                    .current()
                    .orElseThrow()
                    .welcome(
                            worker.node().terms(),
                            acceptor.index(),
                            channel.port().name(),
                            channel.wire(),
                            elsewhere.map(Advertisement::address));
            channel.send(Frame.of(Frame.WELCOME, welcome.encode()));
        }
    }

    /** The link keeps its deadline and its count until it has arrived, so that links cannot pile up at a blocked worker. */
    private void moveTo(Acceptor target) {
        channel.whenClosed(() -> {});
        MovingChannel left;
        try {
            left = channel.leave();
        } catch (IOException | RuntimeException | Error e) {
            end();
            LOG.atLevel(level(!(e instanceof IOException), "hand-over"))
                    .log(
                            "Could not hand the {} link from {} to its worker",
                            channel.port().name(),
                            remoteAddress,
                            e);
            return;
        }
        moving = left;
        boolean isQueued = target.worker().loop().offer(() -> {
            worker.loop().execute(this::end);
            target.adopt(left, hello());
        });
        if (!isQueued) {
            left.close();
            end();
        }
    }

    @Override
    public void onHeader(FrameHeader header) throws ProtocolException {
        int type = header.type;
        int length = header.length;
        boolean inTurn = hello == null
                ? type == Frame.HELLO
                : welcome != null
                        && (type == Frame.ATTACH
                                || (type == Frame.PROBE && probes < Frame.MAX_PROBES && !channel.isBlocked()));
        if (!inTurn) {
            throw FrameParser.unexpected(type);
        }
        if (length > SMALL_FRAME && type != Frame.PROBE) {
            throw new ProtocolException(
                    "the peer announced a handshake frame of " + length + " bytes, over the limit of " + SMALL_FRAME);
        }
        if (length > SMALL_FRAME && !place.allowLargeProbes()) {
            throw new ProtocolException("too many peers are sending large probes at once");
        }
        acknowledged = header.acknowledged;
        limit = header.limit;
    }

    @Override
    public void onFrame(int type, int flags, byte[] body) throws ProtocolException {
        if (hello == null) {
            onHello(Hello.decode(body));
        } else if (type == Frame.PROBE) {
            probes++;
            channel.send(Frame.of(Frame.PROBE, body));
        } else {
            attach(hello.terms(), Objects.requireNonNull(welcome), Attach.decode(body));
        }
    }

    @Override
    public void onLost(IOException cause) {
        // Diallers drop the links that lose a race, and health checks connect and leave: neither is worth a warning.
        boolean expected = !channel.isPeerAtFault(cause);
        LOG.atLevel(level(!expected, Channel.describe(cause)))
                .log(
                        "Dropped the {} link from {}: {}",
                        channel.port().name(),
                        remoteAddress,
                        PeerText.escape(Channel.describe(cause)));
    }

    private void attach(Terms terms, Welcome welcome, Attach attach) {
        Peer peer = peer();
        ConnectionPath path = new ConnectionPath(
                channel.port().name(),
                welcome.device(),
                attach.device(),
                channel.wire().localAddress(),
                remoteAddress,
                attach.reason());
        try {
            if (!welcome.objection().isEmpty()) {
                throw new WeftException(ErrorCode.REFUSED, welcome.objection());
            }
            Session session = worker.accepted(attach.token()).orElseGet(() -> create(attach, peer, terms, path));
            if (!Identity.continues(session.peer(), peer)) {
                throw new WeftException(ErrorCode.REFUSED, Identity.difference(session.peer(), peer));
            }

            end();
            channel.whenClosed(() -> {}); // Or the link would keep this handshake and its frames on the heap.
            if (attach.epoch() == StandbyLinks.EPOCH) {
                worker.standbyLinks().add(session, channel);
            } else if (attach.rail() != 0) {
                session.acceptRail(channel, path, attach);
            } else {
                session.follow(channel, path, attach, acknowledged, limit);
            }
        } catch (WeftException refusal) {
            LOG.atLevel(level(attach.create(), Channel.describe(refusal)))
                    .log("Refused {} at {}: {}", peer, remoteAddress, refusal.getMessage(), refusal.getCause());
            channel.send(Frame.of(Frame.RESET, new Reset(refusal.code(), Channel.describe(refusal)).encode()));
            channel.linger();
        }
    }

    private Session create(Attach attach, Peer peer, Terms terms, ConnectionPath path) {
        if (!attach.create() || attach.epoch() < 1 || attach.rail() != 0) {
            throw new WeftException(
                    ErrorCode.PEER_ABORTED,
                    "the connection is no longer known; it has failed or timed out on that side");
        }
        if (!acceptor.isOpen()) {
            throw new WeftException(ErrorCode.REFUSED, "the listener is closing");
        }
        return acceptor.dispatcher()
                .open(Requests.Key.of(peer, hello()), handler -> create(attach, peer, terms, path, handler));
    }

    private Session create(Attach attach, Peer peer, Terms terms, ConnectionPath path, MessageHandler handler) {
        boolean accepted;
        try {
            accepted = handler.accepts(peer);
        } catch (Throwable e) {
            throw new WeftException(
                    ErrorCode.REFUSED, "accepts threw " + e.getClass().getName(), e);
        }
        if (!accepted) {
            throw new WeftException(ErrorCode.REFUSED, "the application refused " + peer);
        }
        Session session = new Session(worker, attach.token(), peer, terms, path, handler, null);
        acceptor.sessions().add(session);
        return session;
    }

    private Level level(boolean worthWarning, String cause) {
        return worthWarning ? worker.handshakeWarnings().levelFor(channel, cause) : Level.DEBUG;
    }

    private void onTimeout() {
        LOG.atLevel(level(true, "handshake-timeout"))
                .log(
                        "Dropped the {} link from {}: it joined no connection within handshake-timeout, {}",
                        channel.port().name(),
                        remoteAddress,
                        Limits.readable(worker.limits().handshakeTimeout()));
        drop();
    }

    private void onDisplaced() {
        LOG.atLevel(level(true, "max-handshakes"))
                .log(
                        "Dropped the {} link from {} for a newer one: this worker has max-handshakes, {}, unfinished",
                        channel.port().name(),
                        remoteAddress,
                        worker.limits().maxHandshakes());
        drop();
    }

    private void drop() {
        channel.close();
        if (moving != null) {
            moving.close();
            end();
        }
    }

    private void end() {
        deadline.cancel();
        place.release();
    }
}
