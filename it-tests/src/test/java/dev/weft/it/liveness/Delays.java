package dev.weft.it.liveness;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/** Measured times, which a test reports beside their target, since a loaded machine may miss that. Any thread. */
final class Delays {
    private final String name;
    private final Duration target;
    private final List<Duration> times = new ArrayList<>();

    Delays(String name, Duration target) {
        this.name = name;
        this.target = target;
    }

    synchronized void add(Duration time) {
        times.add(time);
    }

    synchronized void report() {
        times.sort(Comparator.naturalOrder());
        System.out.printf(
                "%s: %d times, p50 %d ms, p90 %d ms, p99 %d ms, longest %d ms; %d above %d ms%n",
                name,
                times.size(),
                millisAt(50),
                millisAt(90),
                millisAt(99),
                millisAt(100),
                times.stream().filter(time -> time.compareTo(target) > 0).count(),
                target.toMillis());
    }

    private long millisAt(int percentile) {
        return times.get((times.size() * percentile + 99) / 100 - 1).toMillis();
    }
}
