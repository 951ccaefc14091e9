package dev.weft.it.harness;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The JDKs that programs are tried on. */
public final class Jdks {
    private static final Pattern VERSION = Pattern.compile("JAVA_VERSION=\"(\\d+)");
    private static final int OLDEST = 17;

    private Jdks() {}

    /** Returns one JDK of each release, oldest first: this one, those beside it, and those in JAVA_HOME_* variables. */
    public static Collection<Path> all() throws IOException {
        Path current = Path.of(System.getProperty("java.home")).toRealPath();
        List<Path> candidates = new ArrayList<>();
        try (Stream<Path> beside = Files.list(current.getParent())) {
            beside.sorted().forEach(candidates::add);
        }
        System.getenv().forEach((name, value) -> {
            if (name.startsWith("JAVA_HOME_")) {
                candidates.add(Path.of(value));
            }
        });
        Map<Integer, Path> byRelease = new TreeMap<>(Map.of(Runtime.version().feature(), current));
        for (Path home : candidates) {
            if (Files.isReadable(home.resolve("release")) && Files.isExecutable(home.resolve("bin/java"))) {
                VERSION.matcher(Files.readString(home.resolve("release")))
                        .results()
                        .map(match -> Integer.parseInt(match.group(1)))
                        .filter(release -> release >= OLDEST)
                        .forEach(release -> byRelease.putIfAbsent(release, home));
            }
        }
        return byRelease.values();
    }
}
