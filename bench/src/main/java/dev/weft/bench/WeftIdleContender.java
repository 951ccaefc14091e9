package dev.weft.bench;

import dev.weft.Connection;
import dev.weft.MessageHandler;
import dev.weft.Node;
import dev.weft.cli.load.Responder;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;

/**
 * Weft with {@link #CONNECTIONS} idle connections. It times round trips on one more connection or, given {@link
 * #COST_SECONDS}, measures what the idle ones cost the end at which they cost more.
 */
public final class WeftIdleContender implements Contender {
    static final String CONNECTIONS = "idle:connections";
    static final String COST_SECONDS = "idle:cost-seconds";

    private static final int CONNECTS_AT_ONCE = 100;
    private static final byte RETAINED_BYTES = 0;
    private static final byte CPU_NANOS = 1;

    @Override
    public Server serve(Work work) {
        Node node = WeftContender.open(work, "server:");
        MessageHandler tellUsage =
                (from, question) -> from.send(ByteBuffer.allocate(Long.BYTES).putLong(0, usage(question.getByte(0))));
        return Server.of(
                WeftContender.listen(
                        node, work, work.options().containsKey(COST_SECONDS) ? tellUsage : new Responder()),
                node);
    }

    @Override
    public Map<Metric, Double> run(String address, Work work, Duration leadIn, Duration length)
            throws InterruptedException {
        int count = Integer.parseInt(work.option(CONNECTIONS, "0"));
        try (Node node = WeftContender.open(work, "client:")) {
            if (work.options().containsKey(COST_SECONDS)) {
                return cost(node, address, count, Long.parseLong(work.option(COST_SECONDS, "")));
            }
            List<Connection> idle = connect(node, address, count);
            // The compiler and the collector are still busy with the connects, and would take one of the two cores.
            TimeUnit.MILLISECONDS.sleep(count / 10);
            Map<Metric, Double> figures = WeftContender.measure(node, address, work, leadIn, length);
            requireOpen(idle);
            return figures;
        }
    }

    private static Map<Metric, Double> cost(Node node, String address, int count, long seconds)
            throws InterruptedException {
        BlockingQueue<Long> answers = new LinkedBlockingQueue<>();
        Connection server = node.connect(address, (from, answer) -> answers.add(answer.getLong(0)))
                .join();
        long[] emptyBytes = bothEnds(server, answers, RETAINED_BYTES);
        List<Connection> idle = connect(node, address, count);
        // The first period of heartbeats is the one in which their code is compiled.
        TimeUnit.SECONDS.sleep(seconds);
        long[] cpuBefore = bothEnds(server, answers, CPU_NANOS);
        long start = System.nanoTime();
        TimeUnit.SECONDS.sleep(seconds);
        double cpu = largerGrowth(cpuBefore, bothEnds(server, answers, CPU_NANOS)) / (System.nanoTime() - start);
        double bytes = largerGrowth(emptyBytes, bothEnds(server, answers, RETAINED_BYTES));
        requireOpen(idle);
        return Map.of(Metric.CPU, cpu, Metric.MEMORY, bytes / count);
    }

    private static List<Connection> connect(Node node, String address, int count) {
        List<CompletableFuture<Connection>> connecting = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            connecting.add(node.connect(address, (from, message) -> {}));
            if (i >= CONNECTS_AT_ONCE) {
                connecting.get(i - CONNECTS_AT_ONCE).join();
            }
        }
        return connecting.stream().map(CompletableFuture::join).toList();
    }

    private static void requireOpen(List<Connection> idle) {
        if (idle.stream().anyMatch(connection -> connection.closed().isDone())) {
            throw new IllegalStateException("an idle connection closed during the run");
        }
    }

    private static long[] bothEnds(Connection server, BlockingQueue<Long> answers, byte question)
            throws InterruptedException {
        server.send(new byte[] {question}).join();
        long theirs = Objects.requireNonNull(answers.poll(1, TimeUnit.MINUTES), "the server did not answer");
        return new long[] {theirs, usage(question)};
    }

    private static long usage(byte question) {
        return question == CPU_NANOS ? Usage.cpuNanos() : Usage.retainedBytes();
    }

    private static double largerGrowth(long[] before, long[] after) {
        return (double) Math.max(after[0] - before[0], after[1] - before[1]);
    }
}
