package dev.weft.bench;

import static java.util.Map.entry;

import dev.weft.bench.Results.Comparison;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Map;

/** Writes results into the documentation: the samples, the performance page's table and chart, and the README's table. */
final class Publisher {
    static final int FEWEST_PAIRS = 5;
    static final String BEGIN = "<!-- scripts/bench --publish writes from here -->\n";
    static final String END = "<!-- to here -->\n";

    static final List<Map.Entry<String, String>> HEADLINES = List.of(
            entry(
                    "tcp/adaptive",
                    "TCP, time of a 64 B round trip: Weft's default, which spins, against Netty, which sleeps"),
            entry("tcp/sleep", "The same when both sleep"),
            entry("tcp/spin-ucx", "The same against UCX, when both spin"),
            entry("busy/idle-tcp", "TCP, requests a second from an application thread, against Netty: idle machine"),
            entry("busy/2-tcp", "The same beside two busy threads"),
            entry("tcp/rate", "TCP, 64 B messages a second, against Netty"),
            entry("tcp/bandwidth-iperf", "TCP, bandwidth of 1 MiB messages, against iperf3"),
            entry("tcp/fresh-iperf", "The same in seconds 2 to 4 of a fresh JVM"),
            entry("grpc/calls", "TCP, 64 B calls a second, against grpc-java"),
            entry(
                    "shm/latency",
                    "Shared memory, time of a 64 B round trip, against the better of UCX and Aeron; all spin"),
            entry("shm/bandwidth", "Shared memory, bandwidth of 1 MiB messages, against the same"),
            entry("rails/two", "Bandwidth on two 1 Gb/s links, against one"));

    private Publisher() {}

    /** @param keys those of today's rows, in the table's order; rows that no longer exist are dropped */
    static void publish(Results measured, List<String> keys, Path root, PrintStream log) throws IOException {
        Results sound = new Results(
                measured.rows().stream()
                        .filter(row -> row.setup().pairs() >= FEWEST_PAIRS)
                        .toList(),
                measured.curves().stream()
                        .filter(curve -> curve.setup().pairs() >= FEWEST_PAIRS)
                        .toList());
        int tooShort = measured.rows().size() - sound.rows().size();
        if (tooShort > 0) {
            log.println("Left out " + tooShort + " rows that were run with fewer than " + FEWEST_PAIRS + " pairs");
        }
        Path samples = root.resolve("docs/performance.json");
        Results all = Results.read(samples).with(sound);
        List<Comparison> rows = all.rows().stream()
                .filter(row -> keys.contains(row.key()))
                .sorted(Comparator.comparingInt((Comparison row) -> keys.indexOf(row.key()))
                        .thenComparingInt(row -> row.setup().jdk()))
                .toList();
        if (rows.isEmpty()) {
            throw new IOException("there are no results to publish; run scripts/bench first");
        }

        Path page = root.resolve("docs/performance.md");
        Path readme = root.resolve("README.md");
        String chart =
                all.curves().isEmpty() ? "" : "\n![Latency and bandwidth against message size](performance.svg)\n";
        String pageText = withBlock(page, Tables.page(rows) + chart);
        String readmeText = withBlock(readme, Tables.headlines(rows, HEADLINES));
        new Results(rows, all.curves()).write(samples);
        if (!chart.isEmpty()) {
            Files.writeString(root.resolve("docs/performance.svg"), Chart.draw(all.curves()));
        }
        Files.writeString(page, pageText);
        Files.writeString(readme, readmeText);
        log.println("Wrote " + rows.size() + " results to " + page + ", and the headlines to " + readme);
    }

    private static String withBlock(Path file, String block) throws IOException {
        String text = Files.readString(file).replace("\r\n", "\n");
        int begin = text.indexOf(BEGIN);
        int end = text.indexOf(END, begin);
        if (begin < 0 || end < 0) {
            throw new IOException(file + " lacks the lines " + BEGIN.strip() + " and " + END.strip());
        }
        return text.substring(0, begin) + BEGIN + "\n" + block + "\n" + text.substring(end);
    }
}
