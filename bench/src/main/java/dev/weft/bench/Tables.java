package dev.weft.bench;

import dev.weft.bench.Results.Comparison;
import dev.weft.bench.Results.Series;
import dev.weft.cli.Table;
import dev.weft.cli.Units;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.DoubleFunction;
import java.util.function.Function;
import java.util.stream.Collectors;

/** The results as text for a terminal, and as Markdown. */
final class Tables {
    private static final String NO_PAIR = "no pair at one distance";

    private Tables() {}

    static List<String> text(List<Comparison> rows) {
        Table table = new Table("Row", "Work", "Peer", "Target", "Result");
        for (Comparison row : rows) {
            String result = row.failure().isEmpty() ? String.join("; ", results(row)) : "FAILED";
            table.row(row.id(), row.title(), peers(List.of(row)), goal(row), result.replace("**", ""))
                    .detail("", row.failure());
        }
        return table.lines();
    }

    static List<String> text(Results.Curve curve) {
        Table table = new Table("Size", "Round trip", "Bandwidth").alignRight(0, 1, 2);
        for (Results.Point point : curve.points()) {
            table.row(Units.size(point.size()), Units.time(point.rttNanos()), Units.bandwidth(point.bytesPerSecond()));
        }
        return table.lines();
    }

    /** Returns every row, with a column for each JDK, and then how each JDK's rows were run. */
    static String page(List<Comparison> rows) {
        List<Integer> jdks = jdks(rows);
        StringBuilder text = heading(jdks, "Work", "Peer", "Target");
        String suite = "";
        for (List<Comparison> runs : byKey(rows).values()) {
            Comparison row = runs.get(0);
            if (!row.suite().equals(suite)) {
                suite = row.suite();
                text.append("| **" + suite + "** " + "| ".repeat(jdks.size() + 2) + "|\n");
            }
            text.append(line(jdks, runs, Tables::results, row.title(), peers(runs), goal(row)));
        }
        text.append('\n');
        rows.stream()
                .map(Comparison::setup)
                .distinct()
                .forEach(setup -> text.append("- `scripts/bench --pairs " + setup.pairs() + " --seconds "
                        + plain(setup.seconds()) + " --warmup " + plain(setup.warmUpSeconds()) + "` on " + setup.jvm()
                        + "; " + setup.hardware() + ".\n"));
        return text.toString();
    }

    /** Returns the ratios of the rows that {@code captions} names by key, in its order. */
    static String headlines(List<Comparison> rows, List<Map.Entry<String, String>> captions) {
        List<Integer> jdks = jdks(rows);
        Map<String, List<Comparison>> byKey = byKey(rows);
        StringBuilder text = heading(jdks, "Weft against its peer");
        for (Map.Entry<String, String> caption : captions) {
            List<Comparison> runs = byKey.get(caption.getKey());
            if (runs != null) {
                text.append(line(jdks, runs, Tables::ratios, caption.getValue()));
            }
        }
        return text.toString();
    }

    /** Returns the row's figures in full: a text for each of its verdicts. */
    static List<String> results(Comparison row) {
        return describe(row, verdict -> {
            DoubleFunction<String> format = format(row);
            List<Double> judged = verdict.judged();
            String spread = judged.size() == 1
                    ? "one run"
                    : format.apply(Collections.min(judged)) + " to " + format.apply(Collections.max(judged))
                            + (verdict.distance() == null ? "" : ", " + judged.size() + " runs");
            String rival = row.peers().size() > 1
                    ? " (" + verdict.rival().replaceFirst("(?<!,) [\\d.]+ ?(\\(.*\\))?", "") + ")"
                    : "";
            return " (" + spread + ")"
                    + (row.peers().isEmpty()
                            ? ""
                            : ": " + row.metric().format(verdict.own()) + " against "
                                    + row.metric().format(verdict.theirs()) + rival);
        });
    }

    private static List<String> ratios(Comparison row) {
        return describe(row, verdict -> "");
    }

    private static List<String> describe(Comparison row, Function<Verdict, String> details) {
        List<String> texts = new ArrayList<>();
        for (Verdict verdict : Verdict.of(row)) {
            String where = verdict.distance() == null ? "" : words(verdict.distance()) + " ";
            String figure = format(row).apply(verdict.median());
            boolean isMet = row.target().isMetBy(verdict.median());
            texts.add(where + (isMet ? figure : "**" + figure + ", missed**") + details.apply(verdict));
        }
        return texts.isEmpty() ? List.of(NO_PAIR) : texts;
    }

    private static DoubleFunction<String> format(Comparison row) {
        return row.peers().isEmpty() ? row.metric()::format : Tables::ratio;
    }

    private static String goal(Comparison row) {
        Target target = row.target();
        if (target.relation() == Target.Relation.NONE) {
            return "none";
        }
        return words(target.relation()) + " "
                + (row.peers().isEmpty() ? row.metric().format(target.bound()) : plain(target.bound()) + "x");
    }

    private static String peers(List<Comparison> runs) {
        return runs.stream()
                .flatMap(row -> row.peers().stream())
                .map(Series::name)
                .distinct()
                .collect(Collectors.joining("; "));
    }

    private static List<Integer> jdks(List<Comparison> rows) {
        return rows.stream().map(row -> row.setup().jdk()).distinct().sorted().toList();
    }

    private static Map<String, List<Comparison>> byKey(List<Comparison> rows) {
        return rows.stream().collect(Collectors.groupingBy(Comparison::key, LinkedHashMap::new, Collectors.toList()));
    }

    private static StringBuilder heading(List<Integer> jdks, String... first) {
        StringBuilder text = new StringBuilder("| " + String.join(" | ", first) + " |");
        jdks.forEach(jdk -> text.append(" JDK " + jdk + " |"));
        return text.append('\n')
                .append("|---".repeat(first.length + jdks.size()))
                .append("|\n");
    }

    private static String line(
            List<Integer> jdks, List<Comparison> runs, Function<Comparison, List<String>> cell, String... first) {
        StringBuilder text = new StringBuilder("|");
        for (String words : first) {
            text.append(' ').append(escape(words)).append(" |");
        }
        String absent = runs.get(0).traits().contains(Row.Trait.ANY_JDK) ? "not run: one JDK is enough" : "not run";
        for (int jdk : jdks) {
            List<String> lines = runs.stream()
                    .filter(row -> row.setup().jdk() == jdk)
                    .findFirst()
                    .map(row -> row.failure().isEmpty() ? cell.apply(row) : List.of("**could not run**"))
                    .orElse(List.of(absent));
            text.append(lines.stream().map(Tables::escape).collect(Collectors.joining("<br>", " ", " |")));
        }
        return text.append('\n').toString();
    }

    private static String escape(String text) {
        return text.replace("|", "\\|").replace("<", "&lt;");
    }

    private static String words(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT).replace('_', ' ');
    }

    /** A ratio that would round to 1 has a third decimal, which shows its side of that common target. */
    private static String ratio(double value) {
        if (!Double.isFinite(value)) {
            return "-";
        }
        return String.format(Locale.ROOT, value != 1 && Math.abs(value - 1) < 0.005 ? "%.3fx" : "%.2fx", value);
    }

    private static String plain(double number) {
        return BigDecimal.valueOf(number).stripTrailingZeros().toPlainString();
    }
}
