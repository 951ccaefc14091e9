package dev.weft.it.shipping;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The breaks that {@code CHANGELOG.md} lists since one release. CONTRIBUTING.md has the form of an entry. */
final class Changelog {
    private static final Pattern RELEASE = Pattern.compile("(?ms)^## Since (\\p{XDigit}{7,})$(.*?)(?=^## |\\z)");
    private static final Pattern BREAKS = Pattern.compile("(?ms)^### Breaks$(.*?)(?=^### |\\z)");
    private static final Pattern UPGRADE_STEP = Pattern.compile("\\bUpgrade:\\s+(?!API:)\\S");
    private static final Pattern API = Pattern.compile("(?s)\\bAPI:(.*)");
    private static final Pattern CODE = Pattern.compile("`([^`]+)`");

    private final List<String> entries;

    Changelog(String text, String releaseCommit) {
        entries = RELEASE.matcher(text.replace("\r\n", "\n"))
                .results()
                .filter(section -> releaseCommit.startsWith(section.group(1)))
                .flatMap(section -> BREAKS.matcher(section.group(2)).results())
                .flatMap(breaks -> Stream.of(breaks.group(1).split("(?m)^- ")))
                .map(String::strip)
                .filter(entry -> !entry.isEmpty())
                .toList();
    }

    /** Returns a line for each way in which the entries disagree with the API elements that are {@code broken}. */
    List<String> problems(Set<String> broken) {
        List<String> problems = new ArrayList<>();
        Set<String> listed = new HashSet<>();
        for (String entry : entries) {
            if (!UPGRADE_STEP.matcher(entry).find()) {
                problems.add("no upgrade step: " + entry);
            }
            Matcher api = API.matcher(entry);
            if (api.find()) {
                CODE.matcher(api.group(1)).results().forEach(element -> listed.add(element.group(1)));
            }
        }
        broken.stream()
                .filter(element -> !listed.contains(element))
                .forEach(element -> problems.add("broken, but not listed: " + element));
        listed.stream()
                .filter(element -> !broken.contains(element))
                .forEach(element -> problems.add("listed, but not broken: " + element));
        return problems;
    }
}
