package dev.weft.bench;

import dev.weft.bench.Results.Comparison;
import dev.weft.cli.Table;
import dev.weft.cli.Units;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.function.DoubleFunction;
import java.util.stream.Collectors;

/** The results as text for a terminal, and as Markdown. */
final class Tables {
    private static final List<String> HEADINGS = List.of("Work", "Weft", "Peer", "Ratio", "Spread", "Target", "Result");

    private Tables() {}

    static List<String> text(List<Comparison> rows) {
        Table table = new Table(HEADINGS.toArray(String[]::new));
        rows.forEach(row -> table.row(cells(row).toArray()).detail("", row.failure()));
        return table.lines();
    }

    static List<String> text(Results.Curve curve) {
        Table table = new Table("Size", "Round trip", "Bandwidth").alignRight(0, 1, 2);
        for (Results.Point point : curve.points()) {
            table.row(Units.size(point.size()), Units.time(point.rttNanos()), Units.bandwidth(point.bytesPerSecond()));
        }
        return table.lines();
    }

    static String markdown(List<Comparison> rows) {
        StringBuilder text = new StringBuilder();
        rows.stream()
                .sorted(Comparator.comparingInt(row -> row.setup().jdk()))
                .collect(Collectors.groupingBy(
                        row -> "### " + row.suite() + ", JDK " + row.setup().jdk(),
                        LinkedHashMap::new,
                        Collectors.toList()))
                .forEach((heading, group) -> {
                    text.append('\n').append(heading).append("\n\n");
                    text.append(markdownRow(HEADINGS)).append("|---".repeat(HEADINGS.size()) + "|\n");
                    group.forEach(row -> text.append(markdownRow(cells(row))));
                    group.stream()
                            .map(Tables::provenance)
                            .distinct()
                            .forEach(line -> text.append('\n').append(line).append('\n'));
                });
        return text.toString();
    }

    private static String provenance(Comparison row) {
        Results.Setup setup = row.setup();
        return "`scripts/bench " + row.suite() + " --pairs " + setup.pairs() + " --seconds " + plain(setup.seconds())
                + "` on " + setup.jvm() + "; " + setup.hardware() + ".";
    }

    private static String markdownRow(List<String> cells) {
        return cells.stream()
                .map(cell -> cell.replace("|", "\\|").replace("<", "&lt;"))
                .collect(Collectors.joining(" | ", "| ", " |\n"));
    }

    static List<String> cells(Comparison row) {
        Metric metric = row.metric();
        boolean compared = !row.peers().isEmpty();
        Target target = row.target();
        boolean untargeted = target.relation() == Target.Relation.NONE;
        String goal = untargeted
                ? "none"
                : target.relation().name().toLowerCase(Locale.ROOT).replace('_', ' ') + " "
                        + (compared ? plain(target.bound()) + "x" : metric.format(target.bound()));
        if (!row.failure().isEmpty()) {
            return List.of(row.title(), "", "", "", "", goal, "FAILED");
        }
        DoubleFunction<String> format = compared ? Tables::ratio : metric::format;
        List<Double> judged = row.judged();
        double median = Results.median(judged);
        return List.of(
                row.title(),
                metric.format(Results.median(row.weft().samples())),
                row.peers().stream()
                        .map(peer -> peer.name() + ": " + metric.format(Results.median(peer.samples())))
                        .collect(Collectors.joining("; ")),
                compared ? format.apply(median) : "",
                judged.size() == 1
                        ? "one run"
                        : format.apply(Collections.min(judged)) + " to " + format.apply(Collections.max(judged)),
                goal,
                untargeted ? "" : target.isMetBy(median) ? "met" : "MISSED");
    }

    /** Garbage, for one, may be zero on both sides. */
    private static String ratio(double value) {
        return Double.isFinite(value) ? String.format(Locale.ROOT, "%.2fx", value) : "-";
    }

    private static String plain(double number) {
        return java.math.BigDecimal.valueOf(number).stripTrailingZeros().toPlainString();
    }
}
