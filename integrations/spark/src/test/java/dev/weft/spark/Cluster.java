package dev.weft.spark;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** One run of {@code lab/cluster}, which keeps Spark in namespaces or a guest of its own. */
final class Cluster {
    private static final Path MODULE = Path.of(System.getProperty("project.root"), "integrations/spark");
    static final Path JAR = MODULE.resolve("target/weft-spark-" + System.getProperty("project.version") + ".jar");

    private final Path folder;
    private final List<String> command =
            new ArrayList<>(List.of(MODULE.resolve("lab/cluster").toString()));

    /** What one job printed. */
    record Job(Map<String, String> figures) {
        String result() {
            return figures.get("result");
        }

        long get(String name) {
            assertTrue(figures.containsKey(name), () -> name + " is missing from " + figures);
            return Long.parseLong(figures.get(name));
        }

        void assertUndisturbed() {
            assertEquals(0, get("failedTasks") + get("repeatedStages"), this::toString);
        }

        /** Compares the plugin's counters with Spark's own metrics. */
        void assertAllOverWeft() {
            assertUndisturbed();
            assertTrue(get("remoteBytes") > 0, this::toString);
            assertEquals(get("remoteBytes"), get("bytesFetched"), this::toString);
            assertEquals(get("remoteBlocks"), get("blocksFetched"), this::toString);
            assertEquals(0, get("blocksLeftToSpark"), this::toString);
        }
    }

    Cluster(Path folder, String spark) {
        this.folder = folder;
        option("--spark", spark);
    }

    Cluster option(String name, String value) {
        command.addAll(List.of(name, value));
        return this;
    }

    Cluster conf(String... settings) {
        Arrays.stream(settings).forEach(setting -> option("--conf", setting));
        return this;
    }

    Cluster onSoftRoce() {
        command.add("--softroce");
        return this;
    }

    Cluster withWeft() {
        return conf("spark.plugins=dev.weft.spark.WeftPlugin");
    }

    List<Job> run(String... steps) throws IOException, InterruptedException {
        return output(steps)
                .lines()
                .map(line -> new Job(Arrays.stream(line.split(" "))
                        .map(pair -> pair.split("="))
                        .collect(Collectors.toMap(pair -> pair[0], pair -> pair[1]))))
                .toList();
    }

    String output(String... steps) throws IOException, InterruptedException {
        command.addAll(List.of(JAR.toString(), folder.toString()));
        command.addAll(List.of(steps));
        Path out = Files.createDirectories(folder).resolve("out");
        Path err = folder.resolve("err");
        ProcessBuilder builder =
                new ProcessBuilder(command).redirectOutput(out.toFile()).redirectError(err.toFile());
        builder.environment().put("JAVA_HOME", System.getProperty("java.home"));
        Process process = builder.start();
        try {
            int status = process.waitFor();
            String output = Files.readString(out);
            System.out.print(output);
            assertEquals(0, status, output + Files.readString(err));
            return output;
        } finally {
            // A guest is not ended by the death of the script that started it.
            List<ProcessHandle> descendants = process.descendants().toList();
            process.destroyForcibly();
            descendants.forEach(ProcessHandle::destroyForcibly);
        }
    }

    /** Returns the lines of the driver's or an executor's log that hold {@code text}. */
    List<String> log(String process, String text) throws IOException {
        return Files.readAllLines(folder.resolve(process + ".log"), StandardCharsets.ISO_8859_1).stream()
                .filter(line -> line.contains(text))
                .toList();
    }
}
