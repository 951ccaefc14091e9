package dev.weft.bench;

import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * One line of the results.
 *
 * @param id selects it on the command line
 * @param title says what the work is
 * @param metric what is compared
 * @param target bounds Weft's figure divided by the best peer's; without peers, Weft's figure itself
 * @param weft Weft's trial
 * @param peers the trials to compare with
 * @param traits how it is run
 */
public record Row(
        String id, String title, Metric metric, Target target, Trial weft, List<Trial> peers, Set<Trait> traits) {
    /** What sets a row apart. */
    public enum Trait {
        /** It runs on shared memory, so only pairs at one {@link Distance} are compared. */
        SHARED_MEMORY,
        /** The JDK's speed does not decide it, so one JDK is enough. */
        ANY_JDK,
        /** Its runs are long, so it has no more rounds than publishing needs. */
        SLOW,
        /** Its run is long and it has no peer, so it has one round. */
        ONCE
    }

    /** Makes a row. */
    public static Row of(String id, String title, Metric metric, Target target, Trial weft, Trial... peers) {
        return new Row(id, title, metric, target, weft, List.of(peers), Set.of());
    }

    /** Returns this row with more traits. */
    public Row with(Trait... more) {
        Set<Trait> all = EnumSet.noneOf(Trait.class);
        all.addAll(traits);
        Collections.addAll(all, more);
        return new Row(id, title, metric, target, weft, peers, all);
    }

    /** Returns this row, marked as one on shared memory if that is what {@code transport} names. */
    public Row on(String transport) {
        return transport.equals("shm") ? with(Trait.SHARED_MEMORY) : this;
    }

    boolean is(Trait trait) {
        return traits.contains(trait);
    }

    int rounds(int pairs) {
        return is(Trait.ONCE) ? 1 : is(Trait.SLOW) ? Math.min(pairs, Publisher.FEWEST_PAIRS) : pairs;
    }

    List<Trial> trials() {
        return Stream.concat(Stream.of(weft), peers.stream()).toList();
    }
}
