package dev.weft.core.settings;

import java.util.Collection;
import java.util.Comparator;
import java.util.Locale;
import java.util.Optional;

/** Finds what a mistyped word was meant to be. */
public final class Spelling {
    private static final int LONGEST_COMPARED = 200;

    private Spelling() {}

    /** Returns a clause that offers the nearest of {@code valid}, starting with a semicolon; empty if there are none. */
    public static String suggest(String typed, Collection<String> valid) {
        return nearest(typed, valid)
                .map(word ->
                        isClose(typed, word) ? "; did you mean '" + word + "'?" : "; the nearest is '" + word + "'.")
                .orElse(".");
    }

    static Optional<String> nearest(String typed, Collection<String> valid) {
        // A key that lacks its section, or has one too many, is nearer than its letters say.
        return valid.stream()
                .min(Comparator.comparingInt(word -> differsBySection(typed, word) ? 1 : distance(typed, word)));
    }

    static boolean isClose(String typed, String word) {
        return differsBySection(typed, word) || distance(typed, word) <= Math.max(1, word.length() / 4);
    }

    private static boolean differsBySection(String typed, String word) {
        return word.endsWith("." + typed) || typed.endsWith("." + word);
    }

    /** Counts insertions, deletions, replacements and swaps of neighbours, whatever the case. */
    private static int distance(String typed, String word) {
        String a =
                typed.substring(0, Math.min(typed.length(), LONGEST_COMPARED)).toLowerCase(Locale.ROOT);
        String b = word.toLowerCase(Locale.ROOT);
        int[][] edits = new int[a.length() + 1][b.length() + 1];
        for (int i = 0; i <= a.length(); i++) {
            for (int j = 0; j <= b.length(); j++) {
                if (i == 0 || j == 0) {
                    edits[i][j] = i + j;
                    continue;
                }
                int replaced = edits[i - 1][j - 1] + (a.charAt(i - 1) == b.charAt(j - 1) ? 0 : 1);
                edits[i][j] = Math.min(replaced, Math.min(edits[i - 1][j], edits[i][j - 1]) + 1);
                if (i > 1 && j > 1 && a.charAt(i - 1) == b.charAt(j - 2) && a.charAt(i - 2) == b.charAt(j - 1)) {
                    edits[i][j] = Math.min(edits[i][j], edits[i - 2][j - 2] + 1);
                }
            }
        }
        return edits[a.length()][b.length()];
    }
}
