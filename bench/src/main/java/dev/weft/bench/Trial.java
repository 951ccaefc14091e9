package dev.weft.bench;

import java.time.Duration;
import java.util.Map;

/** One contender doing one kind of work. Rows that hold the same instance share its runs. */
public interface Trial {
    /** Does the work. */
    interface Body {
        /** Runs for about {@code length} after its own lead-in, and leaves nothing busy behind. */
        Map<Metric, Double> run(Duration length) throws Exception;
    }

    /** Returns the contender's name and version. It is asked for after the runs. */
    String name();

    /** See {@link Body#run}. */
    Map<Metric, Double> run(Duration length) throws Exception;

    /** Returns whether it runs in every round, or only in the first because it is long and has no peer. */
    default boolean repeats() {
        return true;
    }

    /** Returns a trial that runs in every round. */
    static Trial of(String name, Body body) {
        return new Simple(name, body, true);
    }

    /** Returns this trial, run only in the first round. */
    default Trial once() {
        return new Simple(name(), this::run, false);
    }

    /** A trial with a fixed name. */
    record Simple(String name, Body body, boolean repeats) implements Trial {
        @Override
        public Map<Metric, Double> run(Duration length) throws Exception {
            return body.run(length);
        }
    }
}
