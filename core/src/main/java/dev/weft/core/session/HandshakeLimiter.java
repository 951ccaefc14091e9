package dev.weft.core.session;

import dev.weft.core.limit.FairPlaces;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.LongSupplier;

/** Shares one worker's places for unfinished handshakes between the hosts that call. Worker's thread only. */
public final class HandshakeLimiter {
    private static final int LARGE_PROBERS = 64;
    /** So many of those are kept for sources that have none. */
    private static final int RESERVED_LARGE_PROBERS = 16;
    /** While places are short, a handshake is sure of this fraction of its time. */
    private static final int GRACE_DIVISOR = 10;

    private final Map<String, Integer> largeProbersByHost = new HashMap<>();
    private final FairPlaces places;
    private int largeProbers;

    HandshakeLimiter(int capacity, long timeoutNanos, LongSupplier clock) {
        this.places = new FairPlaces(capacity, timeoutNanos / GRACE_DIVISOR, clock);
    }

    /** Returns a place for a link from {@code host}, unless it must be turned away. */
    public Optional<Place> admit(String host) {
        return places.admit(host).map(place -> new Place(host, place));
    }

    /** One unfinished handshake. */
    public final class Place {
        private final String host;
        private final FairPlaces.Place place;
        private Runnable onDisplaced = () -> {};
        private boolean probesLarge;

        private Place(String host, FairPlaces.Place place) {
            this.host = host;
            this.place = place;
            place.whenDisplaced(() -> {
                release();
                onDisplaced.run();
            });
        }

        /** Names what closes the link if its place is given to another. */
        public void whenDisplaced(Runnable close) {
            onDisplaced = close;
        }

        /** Returns whether the link may send large probes, which are held in memory whole. */
        public boolean allowLargeProbes() {
            int limit = largeProbersByHost.containsKey(host) ? LARGE_PROBERS - RESERVED_LARGE_PROBERS : LARGE_PROBERS;
            if (!probesLarge && largeProbers < limit && place.isHeld()) {
                probesLarge = true;
                largeProbers++;
                largeProbersByHost.merge(host, 1, Integer::sum);
            }
            return probesLarge;
        }

        /** Frees the place. It may be called again. */
        public void release() {
            place.release();
            if (probesLarge) {
                probesLarge = false;
                largeProbers--;
                largeProbersByHost.computeIfPresent(host, (key, count) -> count == 1 ? null : count - 1);
            }
        }
    }
}
