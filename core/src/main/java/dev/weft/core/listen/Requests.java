package dev.weft.core.listen;

import dev.weft.Peer;
import dev.weft.core.loop.Timers;
import dev.weft.core.session.Limits;
import dev.weft.core.session.WorkerContext;
import dev.weft.core.wire.Hello;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Remembers a listener's connects, so that all the links of one share a request. It is bounded in number and time.
 * {@link #claim} is for any worker, and the rest for the first.
 */
final class Requests {
    /** A link that lost its race may say hello after the winner has attached. It must not count as a new connect. */
    private static final int CLAIMED_TO_REMEMBER = 256;

    /** Names a connect. With the identity in it, a peer cannot take what was assigned to another. */
    record Key(UUID node, Optional<String> identity, int ticket) {
        static Key of(Peer peer, Hello hello) {
            return new Key(peer.nodeId(), peer.identity(), hello.ticket());
        }
    }

    private record Waiting(Request request, long deadline) {}

    private final Map<Key, Waiting> waiting = new LinkedHashMap<>();
    private final Map<Key, CompletableFuture<Acceptor>> claimed = new LinkedHashMap<>();
    private final WorkerContext first;
    private final Timers.Timer expiry;

    Requests(WorkerContext first) {
        this.first = first;
        this.expiry = first.loop().timers().create(this::expire);
    }

    /** Returns where a known connect is answered. */
    synchronized @Nullable CompletableFuture<Acceptor> targetOf(Key key) {
        Waiting known = waiting.get(key);
        return known == null ? claimed.get(key) : known.request.target();
    }

    void add(Key key, Request request) {
        Limits limits = first.limits();
        synchronized (this) {
            waiting.put(key, new Waiting(request, first.loop().clock().awake() + limits.handshakeTimeout()));
        }
        dropOldest(
                oldest -> waiting.size() > limits.maxHandshakes(),
                "more connects than max-handshakes, " + limits.maxHandshakes() + ", are unfinished");
        if (!expiry.isRunning()) {
            expiry.startAwake(limits.handshakeTimeout());
        }
    }

    /** Returns the request, if it still waits, for the one link that opens its session. */
    synchronized @Nullable Request claim(Key key) {
        Waiting known = waiting.remove(key);
        if (known == null) {
            return null;
        }
        claimed.put(key, known.request.target());
        if (claimed.size() > CLAIMED_TO_REMEMBER) {
            claimed.remove(claimed.keySet().iterator().next());
        }
        return known.request;
    }

    void close() {
        expiry.cancel();
        dropOldest(oldest -> true, "the listener is closing");
    }

    private void expire() {
        long now = first.loop().clock().awake();
        dropOldest(
                oldest -> oldest.deadline - now <= 0,
                "the connection did not open within handshake-timeout, "
                        + Limits.readable(first.limits().handshakeTimeout()));
        synchronized (this) {
            waiting.values().stream().findFirst().ifPresent(oldest -> expiry.startAwake(oldest.deadline - now));
        }
    }

    private void dropOldest(Predicate<Waiting> isDue, String reason) {
        List<Request> dropped = new ArrayList<>();
        synchronized (this) {
            for (Iterator<Waiting> all = waiting.values().iterator(); all.hasNext(); ) {
                Waiting oldest = all.next();
                if (!isDue.test(oldest)) {
                    break;
                }
                all.remove();
                dropped.add(oldest.request);
            }
        }
        // Outside the lock, since this runs the application's code.
        dropped.forEach(request -> request.refuse(reason, null));
    }
}
