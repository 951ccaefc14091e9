package dev.weft.core.dial;

import dev.weft.core.link.Channel;
import dev.weft.core.loop.Timers;
import dev.weft.core.path.Candidate;
import dev.weft.core.session.Session;
import dev.weft.core.session.StandbyLinks;
import dev.weft.core.wire.Attach;
import dev.weft.core.wire.Frame;
import dev.weft.core.wire.FrameHeader;
import dev.weft.core.wire.FrameParser;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Stands in for the probes of idle sessions where there are too many peers to probe. For all sessions on one wire to one
 * worker of the peer, it holds a silent link on another wire, by which the listener names a session that gets no answer.
 */
final class Standby implements Channel.Owner {
    private static final long SECOND = TimeUnit.SECONDS.toNanos(1);
    /** A connection that lives less long is not worth a second link. */
    private static final long FIRST_PAUSE = 2 * SECOND;

    private static final long LONGEST_PAUSE = 16 * SECOND;
    /** Balancers and firewalls commonly forget a link that has been idle for a minute. */
    private static final long CHECK_INTERVAL = 50 * SECOND;

    private static final long CHECK_TIMEOUT = 10 * SECOND;

    private record Member(Session session, Redial.Target target) {}

    /** The oldest first, which is likely to live longest: the listener closes the link with the session that opened it. */
    private final Map<Long, Member> membersByTag = new LinkedHashMap<>();

    private final Candidate watched;
    private final Timers.Timer timer;
    private final Runnable onEmpty;
    private @Nullable Redial search;
    private @Nullable Channel channel;
    private long pause = FIRST_PAUSE;
    private boolean isWanted;
    private boolean isSettled;
    private boolean isAnswerDue;

    Standby(Timers timers, Candidate watched, Runnable onEmpty) {
        this.timer = timers.create(this::onTimer);
        this.watched = watched;
        this.onEmpty = onEmpty;
    }

    void add(Session session, Redial.Target target) {
        membersByTag.put(StandbyLinks.tagOf(session), new Member(session, target));
    }

    void remove(Session session) {
        membersByTag.remove(StandbyLinks.tagOf(session));
        if (membersByTag.isEmpty()) {
            timer.cancel();
            close();
            onEmpty.run();
        }
    }

    /** Asks for the link. Returns whether probes can stop: it is up, or no other wire works that a session could move to. */
    boolean rely() {
        if (!isWanted) {
            isWanted = true;
            timer.start(pause);
        }
        return isSettled;
    }

    @Override
    public void onHeader(FrameHeader header) throws ProtocolException {
        if (header.type != Frame.PROBE || (header.length != 0 && header.length != Long.BYTES)) {
            throw FrameParser.unexpected(header.type);
        }
    }

    @Override
    public void onFrame(int type, int flags, byte[] body) {
        if (body.length == 0) {
            isSettled = true;
            isAnswerDue = false;
            pause = FIRST_PAUSE;
            timer.start(CHECK_INTERVAL);
            return;
        }
        Member named = membersByTag.get(ByteBuffer.wrap(body).getLong());
        if (named != null) {
            named.session().probeUrgently();
        }
    }

    @Override
    public void onLost(IOException cause) {
        close();
        isSettled = false;
        retry();
    }

    private void onTimer() {
        if (channel != null && !isAnswerDue) {
            check(channel);
            return;
        }
        close();
        Member opener = membersByTag.values().iterator().next();
        search = new Redial(opener.target(), paths -> choose(opener.target(), paths), this::onResult).start();
    }

    /** Those with no end in common come first, and among them the transport that was dialled, rather than a scarcer one. */
    private List<Attempt> choose(Redial.Target target, List<Candidate> paths) {
        String dialled = target.known().firstLink().transport();
        return paths.stream()
                .filter(path -> sharedEnds(path) < 2)
                .sorted(Comparator.comparingInt(this::sharedEnds)
                        .thenComparing(path -> !path.transport().equals(dialled)))
                .map(target::attempt)
                .toList();
    }

    private int sharedEnds(Candidate path) {
        boolean sameLocal = path.local().device().equals(watched.local().device());
        boolean sameRemote = path.remote()
                .address()
                .device()
                .equals(watched.remote().address().device());
        if (sameLocal && sameRemote && !path.isSameWire(watched)) {
            // Another transport between devices of the same names is a last resort.
            return 1;
        }
        return (sameLocal ? 1 : 0) + (sameRemote ? 1 : 0);
    }

    private void onResult(Optional<Attempt> winner) {
        boolean hasOtherWire = !Objects.requireNonNull(search).attempts().isEmpty();
        search = null;
        if (winner.isEmpty()) {
            isSettled = true;
            if (hasOtherWire) {
                retry();
            } else {
                timer.start(CHECK_INTERVAL);
            }
            return;
        }
        Session opener = membersByTag.values().iterator().next().session();
        Attach attach = new Attach(opener.token(), StandbyLinks.EPOCH, false, 0, "", "");
        Channel opened = winner.get().channel();
        channel = opened;
        opened.handTo(this);
        opened.send(Frame.of(Frame.ATTACH, attach.encode()));
        check(opened);
    }

    private void check(Channel link) {
        isAnswerDue = true;
        link.send(Frame.of(Frame.PROBE, new byte[0]));
        timer.startAwake(CHECK_TIMEOUT);
    }

    private void retry() {
        timer.start(pause);
        pause = Math.min(2 * pause, LONGEST_PAUSE);
    }

    private void close() {
        if (search != null) {
            search.cancel();
            search = null;
        }
        if (channel != null) {
            channel.close();
            channel = null;
        }
    }
}
