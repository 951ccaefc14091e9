package dev.weft.core.limit;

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
 * Shares a number of places between the hosts that call. A fixed quota would fail an honest burst from one host, so a host
 * may take every free place, and gives them back as others need them. One thread only.
 */
public final class FairPlaces {
    private final Map<String, Source> sources = new HashMap<>();
    private final NavigableSet<Source> heaviestFirst =
            new TreeSet<>(Comparator.comparingInt((Source source) -> -source.places.size())
                    .thenComparingLong(source -> source.oldest().number));
    private final int capacity;
    private final long graceNanos;
    private final LongSupplier clock;
    private long admitted;
    private int taken;

    /** While places are short, one is kept for {@code graceNanos}, unless its host has more than its share. */
    public FairPlaces(int capacity, long graceNanos, LongSupplier clock) {
        this.capacity = capacity;
        this.graceNanos = graceNanos;
        this.clock = clock;
    }

    /** Returns a place for a caller from {@code host}, unless it must be turned away. */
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

    /** One caller's. */
    public final class Place {
        private final long number = admitted++;
        private final long since = clock.getAsLong();
        private final Source source;
        private Runnable onDisplaced = () -> {};

        private Place(Source source) {
            this.source = source;
        }

        /** Names what runs if the place is given to another. */
        public void whenDisplaced(Runnable action) {
            onDisplaced = action;
        }

        /** Returns false once it has been released or given to another. */
        public boolean isHeld() {
            return source.places.contains(this);
        }

        /** Frees the place. It may be called again. */
        public void release() {
            if (!isHeld()) {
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
        }
    }

    private static final class Source {
        final Set<Place> places = new LinkedHashSet<>();
        final String host;

        Source(String host) {
            this.host = host;
        }

        Place oldest() {
            return places.iterator().next();
        }
    }
}
