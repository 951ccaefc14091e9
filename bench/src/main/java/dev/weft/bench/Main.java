package dev.weft.bench;

import dev.weft.bench.Results.Comparison;
import dev.weft.bench.Results.Setup;
import dev.weft.cli.Converters;
import dev.weft.cli.ExitStatus;
import dev.weft.cli.Table;
import java.io.IOException;
import java.net.NetworkInterface;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** What {@code scripts/bench} runs. */
@Command(
        name = "scripts/bench",
        sortOptions = false,
        usageHelpWidth = 100,
        description = "Runs Weft and its peers in alternating pairs, and prints medians, ratios and their spread.",
        footer = "%nJAVA_HOME, or --jdk DIR, selects the JDK. The exit status is 1 if a trial could not run.")
public final class Main implements Callable<Integer> {
    private static final String CHART = "chart";

    private final List<Suite> suites = Stream.<Suite>builder()
            .add(new TcpSuite())
            .add(new ShmSuite())
            .add(new BusySuite())
            .add(new TlsSuite())
            .add(new NettySuite())
            .add(new GrpcSuite())
            .add(new RawEthSuite())
            .add(new UsnicSuite())
            .add(new RailsSuite())
            .add(new StalledSuite())
            .add(new ConnectSuite())
            .build()
            .toList();

    private final Path root = Path.of(System.getProperty("project.root", "."));

    @Parameters(paramLabel = "SUITE[/ROW]", description = "What to run, with * for any text; by default, everything.")
    List<String> selection = new ArrayList<>();

    @Option(names = "--pairs", paramLabel = "N", description = "How many rounds to run (default 5).")
    int pairs = Publisher.FEWEST_PAIRS;

    @Option(
            names = "--seconds",
            paramLabel = "N",
            converter = Converters.Seconds.class,
            description = "How long each run measures (default 0.25).")
    Duration length = Duration.ofMillis(250);

    @Option(
            names = "--warmup",
            paramLabel = "SECONDS",
            converter = Converters.Seconds.class,
            description = "The longest that JVMs run new work unmeasured, until their compilers rest (default 12).")
    Duration warmUp = Duration.ofSeconds(12);

    @Option(
            names = "--second-jdk",
            description = "Leave out the chart, and the rows that the JDK's speed does not decide.")
    boolean secondJdk;

    @Option(names = "--fresh", description = "Start new JVMs for each round.")
    boolean freshJvms;

    @Option(names = "--jvm-option", paramLabel = "OPTION", description = "Give this to every measured JVM.")
    List<String> jvmOptions = new ArrayList<>();

    @Option(
            names = "--against",
            paramLabel = "COMMIT",
            description = "Compare each figure of Weft's with the Weft of that commit, and with no other peer.")
    @Nullable
    String against;

    @Option(names = "--list", description = "Only list the rows.")
    boolean list;

    @Option(names = "--publish", description = "Only write the results so far into the documentation.")
    boolean publish;

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Show this help.")
    boolean help;

    /** Runs the selected suites. */
    public static void main(String[] args) {
        Child.killAllAtExit();
        System.exit(new CommandLine(new Main())
                .setExecutionExceptionHandler((failure, command, parsed) -> {
                    System.err.println("bench: " + failure);
                    return ExitStatus.FAILED;
                })
                .execute(args));
    }

    @Override
    public Integer call() throws IOException, InterruptedException {
        Path saved = root.resolve("target/bench/results.json");
        Map<String, String> known = knownRows();
        Optional<String> mistake = mistake(known.keySet());
        if (mistake.isPresent()) {
            System.err.println("bench: " + mistake.get());
            return ExitStatus.USAGE;
        }
        if (list) {
            Table table = new Table();
            known.forEach((id, title) -> table.row(id, title));
            table.lines().forEach(System.out::println);
            return ExitStatus.OK;
        }
        if (publish) {
            Publisher.publish(Results.read(saved), List.copyOf(known.keySet()), root, System.err);
            return ExitStatus.OK;
        }
        requirePrivateNetwork();
        Setup setup = setup();
        System.out.println(setup.jvm() + "; " + setup.hardware());
        boolean allRan = true;
        for (Suite suite : suites) {
            allRan &= run(suite, setup, saved);
        }
        return allRan ? ExitStatus.OK : ExitStatus.FAILED;
    }

    private Optional<String> mistake(Set<String> known) {
        if (pairs < 1 || length.isZero()) {
            return Optional.of("--pairs and --seconds must be more than 0");
        }
        if (publish && !selection.isEmpty()) {
            return Optional.of("--publish runs nothing: measure first, then give it alone");
        }
        return selection.stream()
                .filter(wanted -> known.stream().noneMatch(id -> selects(wanted, id)))
                .findFirst()
                .map(wanted -> "there is no suite or row '" + wanted + "'; --list shows them");
    }

    private boolean run(Suite suite, Setup setup, Path saved) throws IOException, InterruptedException {
        Lab lab = new Lab(warmUp, length, jvmOptions);
        long start = System.nanoTime();
        try {
            List<Row> selected = selectedRows(suite, lab);
            Optional<Work> charted = suite.charted()
                    .filter(work -> against == null && !secondJdk && isSelected(suite.name() + "/" + CHART));
            if (selected.isEmpty() && charted.isEmpty()) {
                return true;
            }
            suite.setUp(lab);
            if (against != null) {
                Baseline baseline = new Baseline(against, System.getProperty("bench.baseline.path"));
                selected = baseline.pair(selected, lab.declareOn(baseline.classPath(), () -> selectedRows(suite, lab)));
            }
            Runner runner = new Runner(setup, () -> Distance.lineNanos(lab), System.err);
            List<Comparison> rows = new ArrayList<>();
            for (List<Row> group : Runner.groups(selected)) {
                rows.addAll(runner.compare(suite.name(), group, freshJvms ? lab::stopJvms : null));
                save(new Results(rows, List.of()), saved);
            }
            System.out.println("\n" + suite.name());
            Tables.text(rows).forEach(System.out::println);
            if (charted.isPresent()) {
                Results.Curve curve = Sweep.measure(lab, suite.name(), charted.get(), setup, length);
                Tables.text(curve).forEach(System.out::println);
                save(new Results(List.of(), List.of(curve)), saved);
            }
            System.err.println(suite.name() + " took "
                    + Duration.ofNanos(System.nanoTime() - start).toSeconds() + " s");
            return rows.stream().allMatch(row -> row.failure().isEmpty());
        } catch (InterruptedException e) {
            throw e;
        } catch (Exception e) {
            System.err.println("bench: " + suite.name() + " failed: " + e);
            return false;
        } finally {
            lab.dismantle();
        }
    }

    private List<Row> selectedRows(Suite suite, Lab lab) {
        return suite.rows(lab).stream()
                .filter(row -> isSelected(suite.name() + "/" + row.id()) && !(secondJdk && row.is(Row.Trait.ANY_JDK)))
                .toList();
    }

    private void save(Results results, Path saved) throws IOException {
        if (against == null) {
            Results.read(saved).with(results).write(saved);
        }
    }

    Map<String, String> knownRows() throws IOException, InterruptedException {
        Map<String, String> titles = new LinkedHashMap<>();
        Lab lab = new Lab(warmUp, length, jvmOptions);
        try {
            for (Suite suite : suites) {
                suite.rows(lab).forEach(row -> titles.put(suite.name() + "/" + row.id(), row.title()));
                if (suite.charted().isPresent()) {
                    titles.put(suite.name() + "/" + CHART, "Latency and bandwidth against message size");
                }
            }
        } finally {
            lab.dismantle();
        }
        return titles;
    }

    private boolean isSelected(String id) {
        return selection.isEmpty() || selection.stream().anyMatch(wanted -> selects(wanted, id));
    }

    private static boolean selects(String wanted, String id) {
        return id.matches(Pattern.quote(wanted).replace("*", "\\E.*\\Q") + "(/.*)?");
    }

    /** Some peers listen on every address, and some suites make devices. */
    private static void requirePrivateNetwork() throws IOException {
        for (NetworkInterface device : Collections.list(NetworkInterface.getNetworkInterfaces())) {
            if (!device.isLoopback()) {
                throw new IOException("this network namespace holds " + device.getName()
                        + "; scripts/bench makes an empty one to run in");
            }
        }
    }

    private Setup setup() throws IOException {
        String processor = Files.readAllLines(Path.of("/proc/cpuinfo")).stream()
                .filter(line -> line.startsWith("model name"))
                .map(line -> line.substring(line.indexOf(':') + 1).strip())
                .findFirst()
                .orElse(System.getProperty("os.arch"));
        return new Setup(
                Runtime.version().feature(),
                System.getProperty("java.vm.vendor") + " JDK " + System.getProperty("java.version"),
                Runtime.getRuntime().availableProcessors() + " cores of " + processor + ", Linux "
                        + System.getProperty("os.version"),
                pairs,
                length.toNanos() / 1e9,
                warmUp.toNanos() / 1e9);
    }
}
