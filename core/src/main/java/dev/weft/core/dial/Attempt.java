package dev.weft.core.dial;

import dev.weft.ConnectionPath;
import dev.weft.PathReport;
import dev.weft.Peer;
import dev.weft.core.link.Channel;
import dev.weft.core.link.Evidence;
import dev.weft.core.link.OpenPort;
import dev.weft.core.path.Candidate;
import dev.weft.core.session.Limits;
import dev.weft.core.session.WorkerContext;
import dev.weft.core.wire.Frame;
import dev.weft.core.wire.FrameParser;
import dev.weft.core.wire.Welcome;
import dev.weft.spi.PeerText;
import dev.weft.spi.StreamLink;
import dev.weft.spi.TransportException;
import java.io.IOException;
import java.net.ProtocolException;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Tries one path: it dials, greets, and learns who answers. It opens no session. */
final class Attempt implements Channel.Owner {
    static final String OTHER_NODE = "other-node";
    private static final String NO_HANDSHAKE = "no-handshake";

    /** What the layers below add to a packet: TCP on IPv4, TCP on IPv6, and enough for TLS or any other transport. */
    private static final List<Integer> PACKET_OVERHEADS = List.of(52, 72, 128);

    /** So many answers in a row from one other node, or in all, show that no balancer will lead back to the peer. */
    private static final int SAME_STRANGER_TRIES = 12;

    private static final int STRANGER_TRIES = 64;

    /** Decides whether whoever answered will do. */
    interface Check {
        /** Returns why not, if so. */
        Optional<PathReport> objection(Candidate candidate, Welcome welcome, Peer peer);
    }

    private final WorkerContext worker;
    private final Candidate candidate;
    private Runnable onChange = () -> {};
    private Check check = (path, welcome, peer) -> Optional.empty();
    private byte[] hello = {};
    private String host = "";
    /** The sizes of the probes that are still to be answered, the one under way first. */
    private List<Integer> probes = List.of();

    private @Nullable Channel channel;
    private @Nullable Welcome welcome;
    private @Nullable PathReport failure;
    private boolean started;
    private boolean confirmed;
    private boolean hostSilent;
    private boolean connected;
    private boolean refused;
    private boolean mayBeBalanced;
    private @Nullable UUID stranger;
    private int sameStrangerAnswers;
    private int strangerAnswers;

    Attempt(WorkerContext worker, Candidate candidate) {
        this.worker = worker;
        this.candidate = candidate;
    }

    /**
     * Makes this attempt confirm the path with frames that fill the MTU, too. Most probes fit one packet, because a
     * longer one is left to segmentation offload, and virtual links pass such a packet whatever their MTU.
     */
    Attempt withFullSizeProbe() {
        int mtu = Math.min(candidate.local().mtu(), Frame.MAX_CONTROL / 2);
        probes = Stream.concat(
                        PACKET_OVERHEADS.stream().map(overhead -> mtu - overhead - Frame.HEADER_SIZE),
                        Stream.of(2 * mtu))
                .filter(size -> size > 0)
                .toList();
        return this;
    }

    /** Makes this attempt dial again when another node answers, since the address may be a balancer's. */
    Attempt throughBalancer(boolean possibly) {
        mayBeBalanced = possibly;
        return this;
    }

    /** Returns an attempt for {@code same} that takes over this one's confirmed link. */
    Attempt continuedAs(Candidate same) {
        Attempt next = new Attempt(worker, same);
        next.started = true;
        next.confirmed = true;
        next.welcome = welcome;
        next.channel = channel;
        channel().handTo(next);
        channel = null;
        return next;
    }

    /** Says who hears, never from inside {@link #start}, that this attempt is confirmed or has failed. */
    void reportTo(Runnable onChange) {
        this.onChange = onChange;
    }

    void start(Greeting hello, Check check) {
        this.started = true;
        this.hello = hello.frame().encode();
        this.host = hello.host();
        this.check = check;
        dial();
    }

    private void dial() {
        try {
            OpenPort port = worker.ports().get(candidate.transport());
            hostSilent = port.connectsInKernel();
            channel = port.dial(candidate.local(), candidate.remote().address(), this);
        } catch (IOException | RuntimeException | Error e) {
            failure = report(e);
        }
    }

    Candidate candidate() {
        return candidate;
    }

    boolean isStarted() {
        return started;
    }

    boolean isConfirmed() {
        return confirmed;
    }

    boolean hasFailed() {
        return failure != null;
    }

    /** Returns whether the peer's process has shown itself, so that this path is no black hole. */
    boolean isAnswering() {
        return channel != null && channel.progress() == Channel.Progress.PEER_ANSWERED;
    }

    /** Returns whether a kernel would have connected this link for a paused peer, and has not. */
    boolean isHostSilent() {
        return hostSilent && !hasConnected();
    }

    /** Returns whether the peer's host has said that nothing listens there. */
    boolean wasRefused() {
        return refused;
    }

    /** Returns whether it was given up although something had taken the link, as the host of a paused peer does. */
    boolean isUnfinished() {
        return failure != null && failure.code().equals(NO_HANDSHAKE);
    }

    boolean hasConnected() {
        return connected || (channel != null && channel.progress() != Channel.Progress.SILENT);
    }

    PathReport failure() {
        return Objects.requireNonNull(failure);
    }

    Welcome welcome() {
        return Objects.requireNonNull(welcome);
    }

    Channel channel() {
        return Objects.requireNonNull(channel);
    }

    Peer peer() {
        return new Peer(welcome().terms().nodeId(), channel().peerCertificates());
    }

    ConnectionPath path(String reason) {
        StreamLink link = channel().wire();
        return new ConnectionPath(
                candidate.transport(),
                candidate.local().device(),
                welcome().device(),
                link.localAddress(),
                link.remoteAddress(),
                candidate.explain(reason));
    }

    /** Ends an attempt that has not answered in time. */
    void giveUp(long waitedNanos) {
        String waited = Limits.readable(waitedNanos);
        if (confirmed) {
            fail(candidate.unreachable("no-handshake", "the peer answered, but no time was left to use the path", ""));
        } else if (welcome != null) {
            fail(candidate.unreachable(
                    "mtu",
                    "small frames pass, but frames that fill the MTU of "
                            + candidate.local().mtu() + " got no answer within " + waited,
                    "give both ends, and every switch or bridge port between them, the same MTU"));
        } else if (hasConnected()) {
            fail(candidate.unreachable(
                    NO_HANDSHAKE,
                    "the link opened, but the handshake did not finish within " + waited,
                    "check that the peer is a Weft node and is not paused"));
        } else {
            fail(candidate.unreachable(
                    "no-answer",
                    "no answer within " + waited,
                    "check the cabling, routes and firewalls between the two interfaces"));
        }
    }

    void close() {
        if (channel != null) {
            connected = hasConnected();
            channel.close();
            channel = null;
        }
    }

    @Override
    public String dialledHost() {
        return host;
    }

    @Override
    public void onReady() {
        channel().send(Frame.of(Frame.HELLO, hello));
    }

    @Override
    public void onFrame(int type, int flags, byte[] body) throws ProtocolException {
        if (type == Frame.WELCOME && welcome == null) {
            welcome = Welcome.decode(body, worker.limits().maxAddressSize());
            Optional<PathReport> objection = check.objection(candidate, welcome, peer());
            if (objection.filter(report -> report.code().equals(OTHER_NODE)).isPresent() && triesAgain()) {
                return;
            }
            objection
                    .or(() -> candidate.objectionToLeavingBy(channel().wire().localDevice()))
                    .ifPresent(this::fail);
        } else if (type == Frame.PROBE && welcome != null && !probes.isEmpty() && body.length == probes.get(0)) {
            probes = probes.subList(1, probes.size());
        } else {
            throw FrameParser.unexpected(type);
        }
        if (failure == null && !probes.isEmpty()) {
            channel().send(Frame.of(Frame.PROBE, new byte[probes.get(0)]));
            return;
        }
        confirmed = failure == null;
        onChange.run();
    }

    @Override
    public void onLost(IOException cause) {
        fail(report(cause));
        onChange.run();
    }

    private boolean triesAgain() {
        UUID answered = welcome().terms().nodeId();
        sameStrangerAnswers = answered.equals(stranger) ? sameStrangerAnswers + 1 : 1;
        stranger = answered;
        if (!mayBeBalanced || sameStrangerAnswers == SAME_STRANGER_TRIES || ++strangerAnswers == STRANGER_TRIES) {
            return false;
        }
        close();
        welcome = null;
        dial();
        if (failure != null) {
            onChange.run();
        }
        return true;
    }

    private void fail(PathReport report) {
        failure = report;
        confirmed = false;
        close();
    }

    private PathReport report(Throwable cause) {
        refused = Evidence.isRefusal(cause);
        if (cause instanceof TransportException explained) {
            return candidate.unreachable(
                    "link-failed", PeerText.escape(explained.reason()), PeerText.escape(explained.remedy()));
        }
        return candidate.unreachable(
                cause instanceof ProtocolException ? "protocol" : "link-failed",
                PeerText.escape(Channel.describe(cause)),
                "");
    }
}
