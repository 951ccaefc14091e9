package dev.weft.bench;

import java.util.List;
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
 */
public record Row(String id, String title, Metric metric, Target target, Trial weft, List<Trial> peers) {
    /** Makes a row. */
    public static Row of(String id, String title, Metric metric, Target target, Trial weft, Trial... peers) {
        return new Row(id, title, metric, target, weft, List.of(peers));
    }

    List<Trial> trials() {
        return Stream.concat(Stream.of(weft), peers.stream()).toList();
    }
}
