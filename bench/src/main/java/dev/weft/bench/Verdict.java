package dev.weft.bench;

import dev.weft.bench.Results.Comparison;
import dev.weft.bench.Results.Sample;
import dev.weft.bench.Results.Series;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * What the comparable rounds of one row say.
 *
 * @param distance that of the cores in those rounds, or null if the row does not depend on it
 * @param own Weft's median figure
 * @param rival the peer against which Weft did worst, or empty
 * @param theirs that peer's median figure
 * @param judged what the target bounds, for each round: the ratio to the rival, or else Weft's own figure
 */
record Verdict(@Nullable Distance distance, double own, String rival, double theirs, List<Double> judged) {
    /** Returns one verdict or, on shared memory, one for each distance at which Weft has met every peer. */
    static List<Verdict> of(Comparison row) {
        if (!row.traits().contains(Row.Trait.SHARED_MEMORY)) {
            return at(row, null).stream().toList();
        }
        return Arrays.stream(Distance.values())
                .flatMap(distance -> at(row, distance).stream())
                .toList();
    }

    double median() {
        return Results.median(judged);
    }

    private static Optional<Verdict> at(Comparison row, @Nullable Distance distance) {
        List<Sample> own = row.weft().samples();
        List<Verdict> verdicts = new ArrayList<>();
        for (Series peer : row.peers().isEmpty() ? List.of(row.weft()) : row.peers()) {
            List<Integer> rounds = IntStream.range(0, own.size())
                    .filter(round -> distance == null
                            || (own.get(round).ranAt(distance)
                                    && peer.samples().get(round).ranAt(distance)))
                    .boxed()
                    .toList();
            if (rounds.isEmpty()) {
                return Optional.empty();
            }
            verdicts.add(
                    row.peers().isEmpty()
                            ? alone(distance, row.weft(), rounds)
                            : against(distance, row.weft(), peer, rounds));
        }
        Comparator<Verdict> ascending = Comparator.comparingDouble(Verdict::median);
        return verdicts.stream().min(row.metric().higherIsBetter() ? ascending : ascending.reversed());
    }

    private static Verdict alone(@Nullable Distance distance, Series weft, List<Integer> rounds) {
        List<Double> own = figures(weft, rounds);
        return new Verdict(distance, Results.median(own), "", Double.NaN, own);
    }

    private static Verdict against(@Nullable Distance distance, Series weft, Series peer, List<Integer> rounds) {
        List<Double> own = figures(weft, rounds);
        List<Double> theirs = figures(peer, rounds);
        List<Double> ratios = IntStream.range(0, own.size())
                .mapToObj(i -> own.get(i) / theirs.get(i))
                .toList();
        return new Verdict(distance, Results.median(own), peer.name(), Results.median(theirs), ratios);
    }

    private static List<Double> figures(Series series, List<Integer> rounds) {
        return rounds.stream()
                .map(round -> series.samples().get(round).figure())
                .toList();
    }
}
