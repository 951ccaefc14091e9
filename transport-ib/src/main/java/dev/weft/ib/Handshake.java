package dev.weft.ib;

import dev.weft.verbs.QueuePair;
import org.jspecify.annotations.Nullable;

/** The datagrams that one end of a link sends to make it, and to call it off. The ends' ids differ in their last bit. */
final class Handshake {
    private static final long FIRST_RETRY_NANOS = 25_000_000;
    private static final long LONGEST_RETRY_NANOS = 400_000_000;
    private static final int MOST_READS = 16;

    private final Environment environment;
    private final Route route;
    private final long peerId;
    private final WireupMessage.Terms ours;
    private @Nullable Destination peer;
    private @Nullable WireupMessage greeting;
    private long retryNanos = FIRST_RETRY_NANOS;

    Handshake(Adapter adapter, Route route, long id, int queuePair, int mtu) {
        this.environment = adapter.environment;
        this.route = route;
        peerId = id ^ 1;
        // The random id also keeps an earlier pair's packets from fitting in.
        int firstPacket = (int) (id >>> 8) & 0xffffff;
        ours = new WireupMessage.Terms(queuePair, firstPacket, mtu, Math.min(MOST_READS, adapter.limits.maxReads()));
    }

    /** Makes {@link #greet} ask for a link. Takes over the destination. */
    void request(Destination destination, long listenerId) {
        peer = destination;
        greeting = new WireupMessage.Request(
                peerId, listenerId, ours, route.local().pathBits(), route.remoteGid(), route.source());
    }

    /** Makes {@link #greet} accept a request. Takes over the destination. */
    void accept(Destination destination) {
        peer = destination;
        greeting = new WireupMessage.Accept(peerId, ours);
    }

    /** Sends the request or the acceptance, again if the first was lost. */
    void greet() {
        if (peer != null && greeting != null) {
            peer.send(greeting);
        }
    }

    /** Returns how long to wait for an answer, longer each time. */
    long nextRetryNanos() {
        long nanos = retryNanos;
        retryNanos = Math.min(2 * nanos, LONGEST_RETRY_NANOS);
        return nanos;
    }

    /** Returns what both ends' terms allow. */
    QueuePair.Remote agree(WireupMessage.Terms theirs) {
        return new QueuePair.Remote(
                environment.vector(route),
                route.partitionIndex(),
                Math.min(ours.mtu(), theirs.mtu()),
                theirs.queuePair(),
                theirs.firstPacket(),
                ours.firstPacket(),
                Math.min(ours.reads(), theirs.reads()),
                environment.timeoutExponent());
    }

    /** Tells the peer that the link has ended, if the way there is known. */
    void reset(String reason) {
        if (peer != null) {
            peer.send(new WireupMessage.Reset(peerId, reason));
        }
    }

    void close() {
        if (peer != null) {
            peer.release();
            peer = null;
        }
    }
}
