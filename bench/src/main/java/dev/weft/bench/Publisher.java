package dev.weft.bench;

import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;

/** Writes results into the documentation: the samples, the tables of the performance page, and its chart. */
final class Publisher {
    static final int FEWEST_PAIRS = 5;
    static final String BEGIN = "<!-- scripts/bench --publish writes from here -->\n";
    static final String END = "<!-- to here -->\n";

    private Publisher() {}

    static void publish(Results measured, Path docs, PrintStream log) throws IOException {
        Path page = docs.resolve("performance.md");
        String text = Files.readString(page).replace("\r\n", "\n");
        int begin = text.indexOf(BEGIN);
        int end = text.indexOf(END, begin);
        if (begin < 0 || end < 0) {
            throw new IOException(page + " lacks the lines " + BEGIN.strip() + " and " + END.strip());
        }
        Results sound = new Results(
                measured.rows().stream()
                        .filter(row -> row.failure().isEmpty() && row.setup().pairs() >= FEWEST_PAIRS)
                        .toList(),
                measured.curves().stream()
                        .filter(curve -> curve.setup().pairs() >= FEWEST_PAIRS)
                        .toList());
        measured.rows().stream()
                .filter(row -> !sound.rows().contains(row))
                .forEach(row -> log.println("Left out " + row.suite() + "/" + row.id() + " on JDK "
                        + row.setup().jdk() + ": it failed, or has fewer than " + FEWEST_PAIRS + " pairs"));

        Path samples = docs.resolve("performance.json");
        Results all = Results.read(samples).with(sound);
        all.write(samples);
        String figures = Tables.markdown(all.rows());
        if (!all.curves().isEmpty()) {
            Files.writeString(docs.resolve("performance.svg"), Chart.draw(all.curves()));
            figures = "\n![Latency and bandwidth against message size](performance.svg)\n" + figures;
        }
        Files.writeString(page, text.substring(0, begin) + BEGIN + figures + "\n" + text.substring(end));
        log.println("Wrote " + all.rows().size() + " rows to " + page);
    }
}
