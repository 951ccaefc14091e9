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
        Rank.Tier tier = best.rank().tier();
        boolean isAlone =
                candidates.stream().filter(other -> other.rank().tier() == tier).count() == 1;
        String cheapest = "the lowest cost, " + best.rank().costNanos() / 1000 + " us for 64 KiB,";
        String why = switch (tier) {
            case SHARED_MEMORY -> "shared memory ranks first";
            case LOOPBACK -> "loopback ranks first";
            case PHYSICAL -> isAlone ? "physical devices rank first" : cheapest;
            case VIRTUAL -> isAlone ? "tunnels and last resorts rank behind it" : cheapest;
            case TUNNEL -> isAlone ? "last resorts rank behind it" : cheapest;
            case LAST_RESORT -> cheapest;
        };
        return why + among;
    }
}
