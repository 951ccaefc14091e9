package dev.weft.bench;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** {@code ucx_perftest} on one UCX transport, in whichever of its ways is fastest here. */
final class UcxTrial {
    private static final String PROGRAM = System.getProperty("bench.ucx.program", "ucx_perftest");
    private static final String ORIGIN = System.getProperty("bench.ucx.origin", "PATH");
    private static final List<String> ON_LOOPBACK = List.of("env", "UCX_NET_DEVICES=lo");
    private static final int FEWEST_ITERATIONS = 40;
    private static final double TRYOUT_SECONDS = 0.1;

    /** One of UCX's tests, and the variables that it runs with. */
    private record Way(String test, String transports, List<String> moreVariables) {
        Way(String test, String transports) {
            this(test, transports, List.of());
        }
    }

    private final Lab lab;
    private final String transport;
    private final Work work;
    private final Metric percentile;
    private List<String> serverLauncher = ON_LOOPBACK;
    private List<String> clientLauncher = ON_LOOPBACK;
    private String host = "127.0.0.1";
    private List<Way> ways;
    private boolean limitsWindow;
    private String version = "";
    private Way best;
    private double iterationsPerSecond;

    /** One run gives one percentile, so {@code percentile} says which. */
    UcxTrial(Lab lab, String transport, Work work, Metric percentile) {
        this.lab = lab;
        this.transport = transport;
        this.work = work;
        this.percentile = percentile;
        String suffix = work.kind() == Work.Kind.ROUND_TRIPS ? "_lat" : "_bw";
        ways = List.of(new Way("tag" + suffix, transport), new Way("ucp_am" + suffix, transport));
        best = ways.get(0);
        limitsWindow = work.size() >= Reader.FROM_SIZE;
    }

    UcxTrial(Lab lab, String transport, Work work) {
        this(lab, transport, work, Metric.RTT_P50);
    }

    /** Puts words before each end's command, which name its namespace and devices, and dials {@code serverHost}. */
    UcxTrial between(List<String> server, List<String> client, String serverHost) {
        serverLauncher = server;
        clientLauncher = client;
        host = serverHost;
        return this;
    }

    /** Runs a test of remote memory, with as many accesses under way as Weft has. */
    UcxTrial remoteMemory(String name) {
        best = new Way(name, transport);
        // Only when told to does UCX allocate memory that its peer maps, and then it may be much faster.
        ways = transport.contains("posix")
                ? List.of(best, new Way(name, "posix", List.of("UCX_ALLOC_PRIO=md:posix")))
                : List.of(best);
        limitsWindow = true;
        return this;
    }

    Trial trial() {
        return new Trial(
                () -> "UCX " + version + " (" + ORIGIN + ", " + best.test() + ")", length -> chooseTest(), this::run);
    }

    private Map<Metric, Double> run(Duration length) throws IOException, InterruptedException {
        Map<Metric, Double> figures = run(best, iterationsPerSecond * length.toNanos() / 1e9);
        // Averaging keeps one slow or quick run from making the next much too short or long.
        iterationsPerSecond = Math.sqrt(iterationsPerSecond * rate(figures));
        return figures;
    }

    /** The program counts iterations, not time, so this also learns how many fill a second. */
    private void chooseTest() throws IOException, InterruptedException {
        version = lab.run(PROGRAM.replaceFirst("ucx_perftest$", "ucx_info"), "-v")
                .replaceFirst("(?s).*?(\\d+\\.\\d+\\.\\d+).*", "$1");
        double iterations = TRYOUT_SECONDS * rate(run(best, work.size() < Reader.FROM_SIZE ? 5_000 : 0));
        iterationsPerSecond = 0;
        for (Way candidate : ways) {
            double rate = rate(run(candidate, iterations));
            if (rate > iterationsPerSecond) {
                iterationsPerSecond = rate;
                best = candidate;
            }
        }
    }

    private Map<Metric, Double> run(Way way, double iterations) throws IOException, InterruptedException {
        int port = lab.freePort();
        long count = Math.max(FEWEST_ITERATIONS, Math.round(iterations));
        List<String> program = new ArrayList<>(List.of("env", "UCX_TLS=" + way.transports()));
        program.addAll(way.moreVariables());
        program.addAll(List.of(PROGRAM, "-p", Integer.toString(port)));
        List<String> server = new ArrayList<>(serverLauncher);
        server.addAll(program);
        List<String> client = new ArrayList<>(clientLauncher);
        client.addAll(program);
        client.addAll(List.of(host, "-f", "-v", "-t", way.test(), "-s", Integer.toString(work.size())));
        client.addAll(List.of("-n", Long.toString(count), "-w", Long.toString(count / 4)));
        client.addAll(List.of("-R", percentile == Metric.RTT_P99 ? "99" : "50"));
        if (limitsWindow) {
            client.addAll(List.of("-O", Integer.toString(work.underWay())));
        }
        try (Child receiver = lab.start("ucx_perftest", server)) {
            receiver.awaitListening(port);
            String output = lab.start("ucx_perftest", client).output();
            receiver.output();
            return parse(output, work, percentile);
        }
    }

    /** Reads the last line of comma-separated output, whose times are microseconds for one direction. */
    static Map<Metric, Double> parse(String output, Work work, Metric percentile) throws IOException {
        String[] cells = output.lines()
                .map(line -> line.strip().split(","))
                .filter(row -> row.length == 8 && row[0].matches("\\d+"))
                .reduce((earlier, later) -> later)
                .orElseThrow(() -> new IOException("ucx_perftest printed no result: " + output));
        double messagesPerSecond = Double.parseDouble(cells[7]);
        if (work.kind() == Work.Kind.STREAM) {
            return Map.of(Metric.RATE, messagesPerSecond, Metric.BANDWIDTH, messagesPerSecond * work.size());
        }
        return Map.of(percentile, 2 * 1000 * Double.parseDouble(cells[1]), Metric.RATE, messagesPerSecond / 2);
    }

    private static double rate(Map<Metric, Double> figures) {
        return Objects.requireNonNull(figures.get(Metric.RATE));
    }
}
