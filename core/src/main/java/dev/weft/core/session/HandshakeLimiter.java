package dev.weft.core.session;

import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.LongSupplier;

/**
 * Shares one worker's places for unfinished handshakes between the hosts that call. A fixed quota would fail an honest
 * burst from one host, so a host may take every free place, and gives them back as others need them. Worker's thread
 * only.
 */
public final class HandshakeLimiter {
    private static final int LARGE_PROBERS = 64;
    /** So many of those are kept for sources that have none. */
    private static final int RESERVED_LARGE_PROBERS = 16;
    /** While places are short, a handshake is sure of this fraction of its time. */
    private static final int GRACE_DIVISOR = 10;

    private final Map<String, Source> sources = new HashMap<>();
    private final NavigableSet<Source> heaviestFirst =
            new TreeSet<>(Comparator.comparingInt((Source source) -> -source.places.size())
                    .thenComparingLong(source -> source.oldest().number));
    private final int capacity;
    private final long graceNanos;
    private final LongSupplier clock;
    private long admitted;
    private int taken;
    private int largeProbers;

    HandshakeLimiter(int capacity, long timeoutNanos, LongSupplier clock) {
        this.capacity = capacity;
        this.graceNanos = timeoutNanos / GRACE_DIVISOR;
        this.clock = clock;
    }

    /** Returns a place for a link from {@code host}, unless it must be turned away. */
    public Optional<Place> admit(String host) {
        if (taken == capacity && !makeRoomFor(host)) {
            return Optional.empty();
        }
        Source source = sources.computeIfAbsent(host, Source::new);
        Place place = new Place(source);
        if (!source.places.isEmpty()) {
            heaviestFirst.remove(source);
        }
        source.places.add(place);
        heaviestFirst.add(source);
        taken++;
        return Optional.of(place);
    }

    /** Age counts too, because callers behind one proxy share a source, and one caller may have many addresses. */
    private boolean makeRoomFor(String host) {
        Source own = sources.get(host);
        int wanted = own == null ? 1 : own.places.size() + 1;
        Source heaviest = heaviestFirst.first();
        Place oldest = heaviest.oldest();
        if (heaviest.places.size() <= wanted && clock.getAsLong() - oldest.since < graceNanos) {
            return false;
        }
        oldest.release();
        oldest.onDisplaced.run();
        return true;
    }

    /** One unfinished handshake. */
    public final class Place {
        private final long number = admitted++;
        private final long since = clock.getAsLong();
        private final Source source;
        private Runnable onDisplaced = () -> {};
        private boolean probesLarge;

        private Place(Source source) {
            this.source = source;
        }

        /** Names what closes the link if its place is given to another. */
        public void whenDisplaced(Runnable close) {
            onDisplaced = close;
        }

        /** Returns whether the link may send large probes, which are held in memory whole. */
        public boolean allowLargeProbes() {
            int limit = source.largeProbers == 0 ? LARGE_PROBERS : LARGE_PROBERS - RESERVED_LARGE_PROBERS;
            if (!probesLarge && largeProbers < limit && source.places.contains(this)) {
                probesLarge = true;
                largeProbers++;
                source.largeProbers++;
            }
            return probesLarge;
        }

        /** Frees the place. It may be called again. */
        public void release() {
            if (!source.places.contains(this)) {
                return;
            }
            heaviestFirst.remove(source);
            source.places.remove(this);
            if (source.places.isEmpty()) {
                sources.remove(source.host);
            } else {
                heaviestFirst.add(source);
            }
            taken--;
            if (probesLarge) {
                largeProbers--;
                source.largeProbers--;
            }
        }
    }

    private static final class Source {
        final Set<Place> places = new LinkedHashSet<>();
        final String host;
        int largeProbers;

        Source(String host) {
            this.host = host;
        }

        Place oldest() {
            return places.iterator().next();
        }
    }
}
