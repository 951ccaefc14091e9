package dev.weft.bench;

import java.util.List;
import java.util.Optional;

/** The comparisons of one subject. List a new suite in {@link Main}. */
public interface Suite {
    /** Returns the name by which it is selected. */
    String name();

    /**
     * Declares the rows, and starts nothing. They run in this order, those that share a trial together. Earlier work
     * stays in a JVM's profile, so rows with a tight target come first.
     */
    List<Row> rows(Lab lab);

    /** Returns the work whose latency and bandwidth go into the chart, if any; its kind and size are replaced. */
    default Optional<Work> charted() {
        return Optional.empty();
    }

    /** Makes what the trials need. It runs as root of private network and mount namespaces, which end with the run. */
    default void setUp(Lab lab) throws Exception {}
}
