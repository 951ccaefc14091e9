package dev.weft.core.path;

import dev.weft.PathReport;
import dev.weft.spi.InterfaceDescription;
import java.util.AbstractList;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The paths that are not worth trying, few enough to read. They are worked out when first read, since a connect that
 * succeeds never does, and a host may have thousands of interfaces. Any thread may read it.
 */
final class Rejections extends AbstractList<PathReport> {
    static final String ANY = "-";

    /** A transport with more rows than this shows only the first few for each cause. */
    private static final int MOST_ROWS = 24;

    private static final int ROWS_PER_CAUSE = 3;

    private final List<Supplier<List<PathReport>>> parts;
    private volatile @Nullable List<PathReport> rows;

    /** Takes over {@code parts}, each of which gives rows of one transport. */
    Rejections(List<Supplier<List<PathReport>>> parts) {
        this.parts = parts;
    }

    static PathReport row(String transport, String local, String code, String reason, String remedy) {
        return new PathReport(transport, local, ANY, PathReport.Verdict.UNREACHABLE, code, reason, remedy, false);
    }

    /** Returns a row for each interface that is unusable, and one for all that got no verdict. */
    static List<PathReport> ofIdle(String transport, List<InterfaceDescription> interfaces, Set<String> judged) {
        List<PathReport> rows = new ArrayList<>();
        List<String> unrelated = new ArrayList<>();
        for (InterfaceDescription local : interfaces) {
            if (!local.isUsable()) {
                rows.add(row(transport, local.device(), "interface-unusable", local.reason(), ""));
            } else if (!judged.contains(local.device())) {
                unrelated.add(local.device());
            }
        }
        if (!unrelated.isEmpty()) {
            String others = unrelated.size() == 1 ? "" : ", or from " + (unrelated.size() - 1) + " more interfaces,";
            rows.add(row(
                    transport,
                    unrelated.get(0),
                    "unrelated",
                    "nothing leads from " + unrelated.get(0) + others + " to an address of the peer",
                    ""));
        }
        return rows;
    }

    @Override
    public PathReport get(int index) {
        return rows().get(index);
    }

    @Override
    public int size() {
        return rows().size();
    }

    private List<PathReport> rows() {
        List<PathReport> known = rows;
        if (known == null) {
            known = parts.stream()
                    .flatMap(part -> part.get().stream())
                    .collect(Collectors.groupingBy(PathReport::transport, LinkedHashMap::new, Collectors.toList()))
                    .values()
                    .stream()
                    .flatMap(all -> (all.size() > MOST_ROWS ? shortened(all) : all).stream())
                    .toList();
            rows = known;
        }
        return known;
    }

    private static List<PathReport> shortened(List<PathReport> all) {
        List<PathReport> kept = new ArrayList<>();
        Map<String, Integer> counts = new LinkedHashMap<>();
        Map<String, List<String>> shownReasons = new HashMap<>();
        for (PathReport row : all) {
            List<String> reasons = shownReasons.computeIfAbsent(row.code(), code -> new ArrayList<>());
            // Hundreds of members of a bridge must not hide the one adapter that has no carrier.
            if (reasons.size() < ROWS_PER_CAUSE && !reasons.contains(row.reason())) {
                reasons.add(row.reason());
                kept.add(row);
            } else {
                counts.merge(row.code(), 1, Integer::sum);
            }
        }
        counts.forEach((code, count) -> kept.add(
                row(all.get(0).transport(), ANY, code, count + " more with the code " + code + " are not listed", "")));
        return kept;
    }
}
