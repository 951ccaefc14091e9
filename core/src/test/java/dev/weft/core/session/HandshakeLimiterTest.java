package dev.weft.core.session;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.core.session.HandshakeLimiter.Place;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class HandshakeLimiterTest {
    private final List<String> displaced = new ArrayList<>();
    private long now;
    private final HandshakeLimiter limiter = new HandshakeLimiter(100, 10_000, () -> now);

    private List<Place> call(String host, int count) {
        List<Place> places = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            String name = host + i;
            limiter.admit(host).ifPresent(place -> {
                place.whenDisplaced(() -> displaced.add(name));
                places.add(place);
            });
        }
        return places;
    }

    @Test
    void aLoneHostMayTakeEveryPlaceAndGivesUpHalfToAnother() {
        assertEquals(100, call("a", 150).size());
        assertEquals(List.of(), displaced);
        assertEquals(50, call("b", 150).size());
        assertEquals(IntStream.range(0, 50).mapToObj(i -> "a" + i).toList(), displaced);
        assertEquals(0, call("a", 1).size());
    }

    @Test
    void aStalledHandshakeGivesWayToItsOwnHostToo() {
        call("a", 100);
        now = 999;
        assertEquals(0, call("a", 1).size());
        now = 1000;
        assertEquals(1, call("a", 1).size());
        assertEquals(List.of("a0"), displaced);
    }

    @Test
    void aCallerWithManyAddressesGivesWayOldestFirst() {
        IntStream.range(0, 100).forEach(i -> call("host" + i + "/", 1));
        now = 1000;
        assertEquals(2, call("b", 1).size() + call("c", 1).size());
        assertEquals(List.of("host0/0", "host1/0"), displaced);
    }

    @Test
    void aPlaceIsFreedOnce() {
        Place place = call("a", 100).get(7);
        place.release();
        place.release();
        assertEquals(1, call("a", 5).size());
    }

    @Test
    void oneHostCannotTakeAllLargeProbes() {
        List<Place> greedy = call("a", 70);
        assertEquals(48, greedy.stream().filter(Place::allowLargeProbes).count());
        assertTrue(call("b", 1).get(0).allowLargeProbes());
        greedy.forEach(Place::release);
        assertEquals(47, call("a", 70).stream().filter(Place::allowLargeProbes).count());
    }
}
