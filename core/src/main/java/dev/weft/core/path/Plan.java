package dev.weft.core.path;

import dev.weft.PathReport;
import java.util.List;
import java.util.stream.Stream;

/**
 * The verdicts on all paths to one peer.
 *
 * @param candidates the plausible ones, best first
 * @param rejected the others
 * @param ordered whether the configured order outranked cost
 */
public record Plan(List<Candidate> candidates, List<PathReport> rejected, boolean ordered) {
    /** Returns {@code tried} followed by the paths that were not worth trying. */
    public List<PathReport> after(List<PathReport> tried) {
        return Stream.concat(tried.stream(), rejected.stream()).toList();
    }

    /** Says why {@code best} ranks first. */
    public String whyBest(Candidate best) {
        if (candidates.size() == 1) {
            return "the only plausible path";
        }
        String among = " among " + candidates.size() + " plausible paths";
        if (ordered
                && candidates.stream()
                        .anyMatch(other -> other.rank().order() != best.rank().order())) {
            return "first in the configured order" + among;
        }
        return switch (best.rank().tier()) {
            case 0 -> "shared memory ranks first" + among;
            case 1 -> "loopback ranks first" + among;
            default -> "the lowest cost, " + best.rank().costNanos() / 1000 + " us for 64 KiB," + among;
        };
    }
}
