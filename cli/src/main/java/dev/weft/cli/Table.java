package dev.weft.cli;

import dev.weft.spi.PeerText;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Rows of text in aligned columns. For one thread at a time. */
public final class Table {
    private static final String GAP = "  ";

    private final List<List<String>> rows = new ArrayList<>();
    private final Map<Integer, List<String>> detailsByRow = new HashMap<>();
    private final Set<Integer> rightAligned = new HashSet<>();

    /** Starts a table with these headings, or with none. */
    public Table(String... headings) {
        if (headings.length > 0) {
            row((Object[]) headings);
        }
    }

    /** Aligns these columns, counted from 0, to the right. */
    public Table alignRight(int... columns) {
        Arrays.stream(columns).forEach(rightAligned::add);
        return this;
    }

    /** Adds a row. */
    public Table row(Object... cells) {
        rows.add(Arrays.stream(cells)
                .map(cell -> PeerText.escape(cell.toString()))
                .toList());
        return this;
    }

    /** Adds an indented line under the last row, for text too long for a column. Empty text adds nothing. */
    public Table detail(String label, String text) {
        if (!text.isEmpty()) {
            detailsByRow
                    .computeIfAbsent(rows.size() - 1, row -> new ArrayList<>())
                    .add(GAP + GAP + label + PeerText.escape(text));
        }
        return this;
    }

    /** Returns the text, without trailing spaces. */
    public List<String> lines() {
        int[] widths = new int[rows.stream().mapToInt(List::size).max().orElse(0)];
        for (List<String> row : rows) {
            for (int column = 0; column < row.size(); column++) {
                widths[column] = Math.max(widths[column], row.get(column).length());
            }
        }
        List<String> lines = new ArrayList<>();
        for (int row = 0; row < rows.size(); row++) {
            lines.add(format(rows.get(row), widths));
            lines.addAll(detailsByRow.getOrDefault(row, List.of()));
        }
        return lines;
    }

    private String format(List<String> row, int[] widths) {
        StringBuilder line = new StringBuilder();
        for (int column = 0; column < row.size(); column++) {
            String cell = row.get(column);
            String padding = " ".repeat(widths[column] - cell.length());
            line.append(rightAligned.contains(column) ? padding + cell : cell + padding)
                    .append(GAP);
        }
        return line.toString().stripTrailing();
    }
}
