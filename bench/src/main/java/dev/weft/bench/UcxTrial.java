package dev.weft.bench;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** {@code ucx_perftest} on one UCX transport, with tagged or active messages, whichever is faster here. */
final class UcxTrial implements Trial {
    private static final String PROGRAM = System.getProperty("bench.ucx.program", "ucx_perftest");
    private static final String ORIGIN = System.getProperty("bench.ucx.origin", "PATH");
    private static final List<String> ON_LOOPBACK = List.of("env", "UCX_NET_DEVICES=lo");
    private static final int FEWEST_ITERATIONS = 100;
    private static final int LARGE_SIZE = 256 * 1024;
    private static final double TRYOUT_SECONDS = 0.2;

    private final Lab lab;
    private final String transport;
    private final Work work;
    private final Metric percentile;
    private List<String> serverLauncher = ON_LOOPBACK;
    private List<String> clientLauncher = ON_LOOPBACK;
    private String host = "127.0.0.1";
    private String version = "";
    private String test = "";
    private double iterationsPerSecond;

    /** One run gives one percentile, so {@code percentile} says which. */
    UcxTrial(Lab lab, String transport, Work work, Metric percentile) {
        this.lab = lab;
        this.transport = transport;
        this.work = work;
        this.percentile = percentile;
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

    @Override
    public String name() {
        return "UCX " + version + " (" + ORIGIN + ", " + test + ")";
    }

    @Override
    public Map<Metric, Double> run(Duration length) throws IOException, InterruptedException {
        if (test.isEmpty()) {
            version = lab.run(PROGRAM.replaceFirst("ucx_perftest$", "ucx_info"), "-v")
                    .replaceFirst("(?s).*?(\\d+\\.\\d+\\.\\d+).*", "$1");
            chooseTest();
        }
        Map<Metric, Double> figures = run(test, iterationsPerSecond * length.toNanos() / 1e9);
        iterationsPerSecond = rate(figures);
        return figures;
    }

    /** The program counts iterations, not time, so this also learns how many fill a second. */
    private void chooseTest() throws IOException, InterruptedException {
        String suffix = work.kind() == Work.Kind.ROUND_TRIPS ? "_lat" : "_bw";
        double iterations = TRYOUT_SECONDS * rate(run("tag" + suffix, work.size() < LARGE_SIZE ? 10_000 : 0));
        for (String candidate : List.of("tag" + suffix, "ucp_am" + suffix)) {
            double rate = rate(run(candidate, iterations));
            if (rate > iterationsPerSecond) {
                iterationsPerSecond = rate;
                test = candidate;
            }
        }
    }

    private Map<Metric, Double> run(String test, double iterations) throws IOException, InterruptedException {
        int port = lab.freePort();
        long count = Math.max(FEWEST_ITERATIONS, Math.round(iterations));
        List<String> program = List.of("env", "UCX_TLS=" + transport, PROGRAM, "-p", Integer.toString(port));
        List<String> server = new ArrayList<>(serverLauncher);
        server.addAll(program);
        List<String> client = new ArrayList<>(clientLauncher);
        client.addAll(program);
        client.addAll(List.of(host, "-f", "-v", "-t", test, "-s", Integer.toString(work.size())));
        client.addAll(List.of("-n", Long.toString(count), "-w", Long.toString(count / 4)));
        client.addAll(List.of("-R", percentile == Metric.RTT_P99 ? "99" : "50"));
        if (work.size() >= LARGE_SIZE) {
            client.addAll(List.of("-O", "4"));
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
