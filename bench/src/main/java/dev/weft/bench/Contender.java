package dev.weft.bench;

import java.time.Duration;
import java.util.Map;
import java.util.concurrent.Callable;

/**
 * A library under test. It is made by its public constructor in each of two JVMs, one of which serves while the other
 * runs. Both JVMs are used again, so nothing may stay busy after a run.
 */
public interface Contender {
    /** Starts the receiving end, and returns once it can be reached. */
    Server serve(Work work) throws Exception;

    /** Connects, runs unmeasured for {@code leadIn}, measures for {@code length}, and disconnects. */
    Map<Metric, Double> run(String address, Work work, Duration leadIn, Duration length) throws Exception;

    /**
     * A receiving end.
     *
     * @param address what {@link #run} is given
     * @param stop ends it, and returns figures that are added to the sender's
     */
    record Server(String address, Callable<Map<Metric, Double>> stop) {
        /** Returns a server that has no figures of its own. */
        public static Server of(String address, AutoCloseable resources) {
            return new Server(address, () -> {
                resources.close();
                return Map.of();
            });
        }
    }
}
