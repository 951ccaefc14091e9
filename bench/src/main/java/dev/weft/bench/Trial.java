package dev.weft.bench;

import java.time.Duration;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.function.Supplier;

/**
 * One contender doing one kind of work. Rows that hold the same instance share its runs.
 *
 * @param name gives the contender's name and version, and is asked after the runs
 * @param preparation comes before the first round
 * @param body is one run
 */
public record Trial(Supplier<String> name, Preparation preparation, Body body) {
    /** Does the work. */
    public interface Body {
        /** Runs for about {@code length} after its own lead-in, and leaves nothing busy behind. */
        Map<Metric, Double> run(Duration length) throws Exception;
    }

    /** Does what is not measured, such as warming up. */
    public interface Preparation {
        /** Gets ready for runs of {@code length}. */
        void prepare(Duration length) throws Exception;
    }

    /** Returns a trial that needs no preparation. */
    public static Trial of(String name, Body body) {
        return new Trial(() -> name, length -> {}, body);
    }

    /** Returns this trial with another body. */
    public Trial doing(Body other) {
        return new Trial(name, preparation, other);
    }

    /** Returns this trial with runs that are {@code times} as long, for work that settles slowly. */
    public Trial longer(int times) {
        return doing(length -> body.run(length.multipliedBy(times)));
    }

    /** Returns this trial with a condition that is set up before each run, and closed after it. */
    @SuppressWarnings("try")
    public Trial under(Callable<AutoCloseable> condition) {
        return doing(length -> {
            try (AutoCloseable unused = condition.call()) {
                return body.run(length);
            }
        });
    }

    /** Returns this trial with one unmeasured run at the end of its preparation. */
    public Trial rehearsed() {
        return new Trial(
                name,
                length -> {
                    preparation.prepare(length);
                    body.run(length);
                },
                body);
    }
}
