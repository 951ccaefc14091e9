package dev.weft.testkit;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.Node;
import dev.weft.testkit.Faults.Cut;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Seeded runs of calls and remote accesses in both directions, on nodes with little memory, while links are cut at any
 * byte. {@link Operator} makes them and checks their outcomes.
 */
class OperationsSoakTest {
    private static final int RUNS = Boolean.getBoolean("soak") ? 1_000 : 8;
    private static final int CUTS_PER_RUN = 25;

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void eachHappensOnceAcrossAThousandCuts(boolean hasRemoteMemory) {
        long moved = 0;
        long failovers = 0;
        long[] seeds = Simulation.seeds(RUNS);
        for (long seed : seeds) {
            try (Run run = new Run(seed, hasRemoteMemory)) {
                run.play();
                moved += run.rdma.moved;
                failovers += run.ends.stream()
                        .mapToLong(end -> end.connection.counters().failovers())
                        .sum();
            } catch (AssertionError | RuntimeException e) {
                throw new AssertionError("-Dseed=" + seed + ": " + e, e);
            }
        }
        assertEquals(hasRemoteMemory, moved > 0, "whether links moved bytes by themselves");
        // Both ends count one, and some cuts hit a handshake.
        assertTrue(failovers >= (long) seeds.length * CUTS_PER_RUN, failovers + " failovers");
    }

    private static final class Run implements AutoCloseable {
        private final MemoryTransport network;
        private final SoftRdma rdma;
        private final SplittableRandom random;
        private final Simulation simulation;
        private final int largest;
        private final List<Node> nodes = new ArrayList<>();
        private final List<Operator> ends = new ArrayList<>();
        private long carried;

        Run(long seed, boolean hasRemoteMemory) {
            random = new SplittableRandom(seed);
            largest = 40_000 << random.nextInt(5);
            network = MemoryTransport.streams("mem");
            network.faults().seed(seed).largestPiece(1 << random.nextInt(11, 19));
            rdma = new SoftRdma(network);
            rdma.declines = () -> random.nextInt(12) == 0;
            simulation = new Simulation(network);
            boolean tls = random.nextInt(20) == 0;
            for (int i = 0; i < 2; i++) {
                nodes.add(simulation.node(List.of(hasRemoteMemory ? rdma : network), builder -> {
                    builder.set("max-buffered-bytes", (1 << random.nextInt(3)) + "MiB")
                            .set("workers", "" + random.nextInt(1, 3))
                            .set("send-buffer", (16 << random.nextInt(9)) + "KiB")
                            .set("receive-window", (16 << random.nextInt(9)) + "KiB");
                    if (tls) {
                        Identities.use(builder, "alpha")
                                .set("tls.peer-names", "CN=alpha")
                                .set("tls.verify-host", "false");
                    }
                }));
            }
        }

        void play() {
            for (int pairs = random.nextInt(1, 5); pairs > 0; pairs--) {
                join(random.nextInt(4) / 3);
            }
            for (int cuts = 0; cuts < CUTS_PER_RUN; cuts++) {
                // Now and then, more than the memory holds.
                for (int burst = random.nextInt(12) == 0 ? 100 : 0; burst > 0; burst--) {
                    act();
                }
                network.faults()
                        .cutAfter(
                                random.nextInt(1 << random.nextInt(6, 21)),
                                random.nextInt(4) > 0 ? Cut.LOUD : Cut.SILENT);
                runUntil(() -> {
                    // While nothing moves, acting would only keep the clock from jumping ahead.
                    if (network.faults().bytesCarried() != carried
                            || ends.stream().allMatch(Operator::isIdle)) {
                        carried = network.faults().bytesCarried();
                        act();
                    }
                    return !network.faults().isCutPending();
                });
                if (random.nextInt(4) > 0) {
                    // Cuts that never let a handshake finish would rightly end in peer-timeout.
                    awaitAnswers();
                }
            }
            ends.forEach(end -> end.connection.resume());
            if (random.nextBoolean()) {
                runUntil(() -> ends.stream().allMatch(Operator::isIdle));
            } else {
                network.faults().cutAfter(random.nextInt(100_000), Cut.LOUD);
            }
            ends.forEach(Operator::close);
            runUntil(() -> ends.stream().allMatch(end -> end.isClosed));
            simulation.awaitNoLinks();
            simulation.runFor(Duration.ofSeconds(3));
            ends.forEach(Operator::checkAtEnd);
            assertEquals(0, rdma.held, "exposures and windows after the close");
            nodes.forEach(node -> assertEquals(0, node.bufferedBytes(), "bytes held after the close"));
        }

        private void join(int dialling) {
            Operator dialler = new Operator(random, largest);
            Operator listener = new Operator(random, largest);
            String peer = nodes.get(1 - dialling)
                    .listen("mem://n" + ends.size(), listener)
                    .peer();
            simulation.await(nodes.get(dialling).connect(peer, dialler));
            dialler.meet(listener);
            listener.meet(dialler);
            ends.addAll(List.of(dialler, listener));
        }

        private void act() {
            for (int count = random.nextInt(4); count > 0; count--) {
                ends.get(random.nextInt(ends.size())).act();
            }
        }

        /** Waits until every connection has a link again. */
        private void awaitAnswers() {
            List<CompletableFuture<?>> adds = new ArrayList<>();
            ends.forEach(end -> adds.add(end.add()));
            runUntil(() -> adds.stream().allMatch(CompletableFuture::isDone));
        }

        private void runUntil(BooleanSupplier done) {
            simulation.runUntil(
                    () -> {
                        ends.forEach(Operator::check);
                        nodes.forEach(this::checkMemory);
                        return done.getAsBoolean();
                    },
                    ends::toString);
        }

        private void checkMemory(Node node) {
            // A worker may overdraw the sending half up to the ceiling, and each connection its next payload.
            long allowed = 3 * node.maxBufferedBytes() / 2 + (3L + 2L * ends.size()) * largest;
            assertTrue(node.bufferedBytes() <= allowed, () -> node.bufferedBytes() + " bytes held, over " + allowed);
        }

        @Override
        public void close() {
            simulation.close();
        }
    }
}
