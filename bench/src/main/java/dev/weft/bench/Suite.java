package dev.weft.bench;

import java.util.List;
import java.util.Optional;

/** The comparisons of one transport. List a new suite in {@link Main}. */
public interface Suite {
    /** Returns the name by which it is selected. */
    String name();

    /**
     * Declares the rows, and starts nothing. Each round runs every trial once, in the order in which the rows first
     * name them, so rows that share a trial should be neighbours.
     */
    List<Row> rows(Lab lab);

    /** Returns the work whose latency and bandwidth go into the chart, if any; its kind and size are replaced. */
    default Optional<Work> charted() {
        return Optional.empty();
    }

    /** Makes what the trials need. It runs as root of private network and mount namespaces, which end with the run. */
    default void setUp(Lab lab) throws Exception {}
}
