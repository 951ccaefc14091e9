package dev.weft.core.dial;

import dev.weft.NodeAddress;
import dev.weft.core.link.Channel;
import dev.weft.core.loop.LoopClock;
import dev.weft.core.path.Candidate;
import dev.weft.core.session.Session;
import dev.weft.spi.DeviceKind;
import dev.weft.spi.Medium;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Looks, while a dialled session moves much, for further paths that share no device with those that it has. */
final class RailSearch {
    private static final long FIRST_PAUSE = TimeUnit.MILLISECONDS.toNanos(500);
    /** While a rail is missing, so that it is taken back soon. */
    private static final long LONGEST_PAUSE_AFTER_LOSS = TimeUnit.SECONDS.toNanos(4);

    private static final long LONGEST_PAUSE = TimeUnit.SECONDS.toNanos(64);
    /** A rail that is lost within this time was not worth its handshake. */
    private static final long STABLE = TimeUnit.SECONDS.toNanos(2);
    /** A half, with room for different framing. */
    private static final double SLOWEST = 0.47;

    private final Map<Channel, Candidate> rails = new HashMap<>();
    private final Redial.Target target;
    private final Session session;
    private final LoopClock clock;
    private @Nullable Redial search;
    private long notBefore;
    private long pause = FIRST_PAUSE;
    private long holdDown;
    private long addedAt;
    private int mostRails;

    RailSearch(Redial.Target target, Session session) {
        this.target = target;
        this.session = session;
        this.clock = target.worker().loop().clock();
    }

    /** Returns whether the peer has a second device on this transport, without which no search can find anything. */
    static boolean isOffered(Redial.Target target, Candidate primary) {
        for (NodeAddress.Entry entry : target.known().welcome().address().entries()) {
            if (entry.transport().equals(primary.transport())
                    && entry.medium() != Medium.LOOPBACK
                    && !entry.address()
                            .device()
                            .equals(primary.remote().address().device())) {
                return !primary.local().isTunnel();
            }
        }
        return false;
    }

    /** Starts a search, unless one is running or the last was too recent. */
    void onBulk(Candidate primary) {
        if (rails.keySet().retainAll(session.rails())) {
            // Each loss stalls the transfers, so a path that passes the handshake and then fails is tried ever more
            // rarely.
            holdDown =
                    clock.now() - addedAt < STABLE ? Math.min(Math.max(FIRST_PAUSE, 2 * holdDown), LONGEST_PAUSE) : 0;
            notBefore = clock.now() + holdDown;
            pause = FIRST_PAUSE;
        }
        if (search == null && clock.now() >= notBefore) {
            search = new Redial(target, paths -> choose(primary, paths), this::onResult).start();
        }
    }

    /** Returns whether {@code path} is that of one of the session's rails. */
    boolean carries(Candidate path) {
        return session.rails().stream().map(rails::get).anyMatch(rail -> rail != null && rail.isSamePath(path));
    }

    void cancel() {
        if (search != null) {
            search.cancel();
            search = null;
        }
    }

    private List<Attempt> choose(Candidate primary, List<Candidate> paths) {
        List<Candidate> used = new ArrayList<>(rails.values());
        used.add(primary);
        long best = used.stream().mapToLong(RailSearch::speedOf).max().orElseThrow();
        return paths.stream()
                .filter(path -> path.transport().equals(primary.transport())
                        && path.rank().tier() == primary.rank().tier()
                        // A tunnel runs over some other device, probably one that is in use.
                        && !path.local().isTunnel()
                        && path.remote().kind() != DeviceKind.TUNNEL
                        && speedOf(path) >= SLOWEST * best
                        && used.stream().noneMatch(other -> sharesDevice(path, other)))
                .map(path -> new Attempt(target.worker(), path).withFullSizeProbe())
                .toList();
    }

    private void onResult(Optional<Attempt> winner) {
        search = null;
        if (winner.isEmpty()) {
            backOff();
            return;
        }
        Attempt found = winner.get();
        rails.put(found.channel(), found.candidate());
        addedAt = clock.now();
        mostRails = Math.max(mostRails, rails.size());
        session.addRail(found.channel(), found.path("a rail for large payloads"));
    }

    private void backOff() {
        notBefore = clock.now() + pause;
        pause = Math.min(2 * pause, rails.size() < mostRails ? LONGEST_PAUSE_AFTER_LOSS : LONGEST_PAUSE);
    }

    private static long speedOf(Candidate path) {
        return Math.min(path.local().bytesPerSecond(), path.remote().bytesPerSecond());
    }

    private static boolean sharesDevice(Candidate one, Candidate other) {
        return one.local().device().equals(other.local().device())
                || !Collections.disjoint(one.local().wires(), other.local().wires())
                || one.remote()
                        .address()
                        .device()
                        .equals(other.remote().address().device());
    }
}
