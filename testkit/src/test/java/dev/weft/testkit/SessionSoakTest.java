package dev.weft.testkit;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.Connection;
import dev.weft.Node;
import dev.weft.testkit.Faults.Cut;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Seeded runs of traffic, cuts, pauses and closes, over a stream and a lossy datagram network. */
class SessionSoakTest {
    private static final int RUNS = Boolean.getBoolean("soak") ? 1_000 : 100;

    @Test
    void everyAcceptedMessageArrivesOnceAndInOrder() {
        long failovers = 0;
        long[] seeds = Simulation.seeds(RUNS);
        for (long seed : seeds) {
            try (Run run = new Run(seed)) {
                failovers += run.play();
            } catch (AssertionError | RuntimeException e) {
                throw new AssertionError("seed " + seed + ": " + e, e);
            }
        }
        assertTrue(seeds.length == 1 || failovers > seeds.length, "only " + failovers + " failovers in all");
    }

    @Test
    void theEndDoesNotOvertakeQueuedMessages() {
        try (Simulation simulation = new Simulation(MemoryTransport.streams("mem"))) {
            Party.Host host = new Party.Host();
            Party dialler = new Party();
            String peer =
                    simulation.node(builder -> {}).listen("mem://alpha", host).peer();
            Connection connection =
                    simulation.await(simulation.node(builder -> {}).connect(peer, dialler));
            // From another thread, so that all of it is queued before the worker looks.
            CompletableFuture.runAsync(() -> {
                        IntStream.range(0, 5)
                                .forEach(number -> dialler.send(End.message(number, 70_000), Party.Way.SEND));
                        connection.close();
                    })
                    .join();
            simulation.runUntil(dialler::isClosed, dialler::toString);
            dialler.assertDeliveredTo(host.last());
        }
    }

    private static final class Run implements AutoCloseable {
        private final MemoryTransport streams = MemoryTransport.streams("mem");
        private final MemoryTransport datagrams = MemoryTransport.datagrams("lossy");
        private final SplittableRandom random;
        private final Simulation simulation;
        private final List<Node> nodes = new ArrayList<>();
        private final List<Party> parties = new ArrayList<>();

        Run(long seed) {
            random = new SplittableRandom(seed);
            simulation =
                    random.nextInt(3) == 0 ? new Simulation(datagrams, streams) : new Simulation(streams, datagrams);
            streams.faults().seed(seed).largestPiece(1 << random.nextInt(7, 18));
            datagrams
                    .faults()
                    .seed(seed)
                    .loss(random.nextInt(4) * 0.1)
                    .duplication(0.05)
                    .reordering(0.05)
                    .corruption(0.02);
            for (String name : List.of("alpha", "beta")) {
                nodes.add(simulation.node(builder -> {
                    builder.set("send-buffer", (16 << random.nextInt(6)) + "KiB")
                            .set("receive-window", (16 << random.nextInt(6)) + "KiB");
                    if (Math.floorMod(seed, 20) == 9) {
                        Identities.use(builder, name);
                    }
                }));
            }
        }

        long play() {
            Party.Host host = new Party.Host();
            String peer = nodes.get(0).listen("mem://alpha", host).peer();
            for (int connections = random.nextInt(1, 4); connections > 0; connections--) {
                Party dialler = new Party();
                simulation.await(nodes.get(1).connect(peer, dialler));
                parties.addAll(List.of(dialler, host.last()));
            }
            for (int steps = 0; steps < 80; steps++) {
                act(steps > 65);
                for (int passes = random.nextInt(6); passes > 0; passes--) {
                    simulation.pass();
                }
            }

            streams.faults().plugIn();
            datagrams.faults().plugIn();
            parties.forEach(party -> party.connection.resume());
            for (int first = 0; first < parties.size(); first += 2) {
                parties.get(first + random.nextInt(2)).connection.close();
            }
            simulation.runUntil(() -> parties.stream().allMatch(Party::isClosed), parties::toString);
            for (int i = 0; i < parties.size(); i++) {
                parties.get(i).assertDeliveredTo(parties.get(i ^ 1));
            }
            simulation.awaitNoLinks();
            assertEquals(parties.size() / 2, host.guests.size(), "connections at the listener");
            return host.guests.stream()
                    .mapToLong(party -> party.connection.counters().failovers())
                    .sum();
        }

        private void act(boolean mayEnd) {
            Party party = parties.get(random.nextInt(parties.size()));
            Faults faults = (random.nextBoolean() ? streams : datagrams).faults();
            Cut how = random.nextBoolean() ? Cut.LOUD : Cut.SILENT;
            switch (random.nextInt(mayEnd ? 24 : 20)) {
                case 0 -> faults.cutAll(how);
                case 1, 2 -> faults.cutAfter(random.nextInt(1 << random.nextInt(4, 16)), how);
                case 3 -> faults.unplug();
                case 4, 5 -> faults.plugIn();
                case 6 -> party.connection.pause();
                case 7 -> party.connection.resume();
                case 8 -> simulation.runFor(Duration.ofMillis(random.nextInt(1200)));
                case 9 -> stall(nodes.get(random.nextInt(2)));
                case 20, 21 -> party.connection.shutdownOutput();
                case 22, 23 -> party.connection.close();
                default ->
                    party.send(
                            End.message(random.nextInt(), random.nextInt(1 << random.nextInt(1, 20))),
                            List.of(Party.Way.values()).get(random.nextInt(3)));
            }
        }

        private void stall(Node node) {
            simulation.setStopped(node, true);
            simulation.runFor(Duration.ofMillis(random.nextInt(800)));
            simulation.setStopped(node, false);
        }

        @Override
        public void close() {
            simulation.close();
        }
    }
}
