package dev.weft.bench;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * An earlier Weft, to be the only peer.
 *
 * @param name its commit
 * @param classPath its jars, after this package's, so that both sides do the same work
 */
record Baseline(String name, String classPath) {
    /** Takes the same rows made for each Weft, and returns one row for each distinct figure of Weft's in them. */
    List<Row> pair(List<Row> present, List<Row> earlier) {
        Map<Trial, Trial> rivals = new HashMap<>();
        Set<List<Object>> figures = new HashSet<>();
        List<Row> rows = new ArrayList<>();
        for (int r = 0; r < present.size(); r++) {
            Row row = present.get(r);
            for (int t = 0; t < row.trials().size(); t++) {
                Trial trial = row.trials().get(t);
                Trial twin = earlier.get(r).trials().get(t);
                boolean isWeft = t == 0 || trial.name().get().startsWith("Weft");
                if (isWeft && figures.add(List.of(trial, row.metric()))) {
                    Trial rival = rivals.computeIfAbsent(
                            trial, key -> new Trial(() -> name, twin.preparation(), twin.body()));
                    String title = t == 0
                            ? row.title()
                            : row.title() + ": " + trial.name().get();
                    rows.add(new Row(row.id(), title, row.metric(), Target.NONE, trial, List.of(rival), row.traits()));
                }
            }
        }
        return rows;
    }
}
