package dev.weft.testkit;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.Connection;
import dev.weft.Message;
import dev.weft.MessageHandler;
import dev.weft.Node;
import dev.weft.WeftException;
import dev.weft.testkit.Faults.Cut;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

/**
 * Seeded runs of many connections on nodes with little memory: random sizes, pauses, stalls, cuts at any byte, and a
 * gateway. Some connections stay paused until all the others have finished.
 */
class PressureSoakTest {
    private static final int RUNS = Boolean.getBoolean("soak") ? 1_000 : 30;

    @Test
    void nothingIsLostMemoryIsBoundedAndWhatIsReadMakesProgress() {
        long failovers = 0;
        int pressed = 0;
        for (long seed : Simulation.seeds(RUNS)) {
            try (Run run = new Run(seed)) {
                run.play();
                failovers += run.ends.stream()
                        .mapToLong(end -> end.connection.counters().failovers())
                        .sum();
                pressed += run.fullest > 0.5 ? 1 : 0;
            } catch (AssertionError | RuntimeException e) {
                throw new AssertionError("-Dseed=" + seed + ": " + e, e);
            }
        }
        int runs = Simulation.seeds(RUNS).length;
        assertTrue(
                failovers >= runs - 1 && pressed >= runs / 2, failovers + " failovers, " + pressed + " under pressure");
    }

    private static final class Run implements AutoCloseable {
        /** What any connection may hold beyond the budget, so that small messages always pass. */
        private static final int FLOOR = 16 << 10;

        private final MemoryTransport streams = MemoryTransport.streams("mem");
        private final MemoryTransport datagrams = MemoryTransport.datagrams("lossy");
        private final SplittableRandom random;
        private final Simulation simulation;
        private final int largest;
        private final List<Node> nodes = new ArrayList<>();
        private final List<Flow> flows = new ArrayList<>();
        private final List<Side> ends = new ArrayList<>();
        private final List<Side> sinks = new ArrayList<>();
        private final List<Side> asleep = new ArrayList<>();
        private double fullest;

        Run(long seed) {
            random = new SplittableRandom(seed);
            largest = 100_000 + random.nextInt(800_000);
            simulation =
                    random.nextInt(8) == 0 ? new Simulation(datagrams, streams) : new Simulation(streams, datagrams);
            streams.faults().seed(seed).largestPiece(1 << random.nextInt(11, 19));
            datagrams.faults().seed(seed).loss(random.nextInt(3) * 0.02).reordering(0.05);
            boolean tls = random.nextInt(20) == 0;
            for (int i = 0; i < 3; i++) {
                nodes.add(simulation.node(builder -> {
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
            for (int pairs = random.nextInt(4, 24); pairs > 0; pairs--) {
                Side dialler = new Side();
                Side listener = new Side();
                // Mostly towards one node, but also from it and to itself.
                join(nodes.get(random.nextInt(3)), dialler, nodes.get(random.nextInt(4) / 3), listener);
                newFlow(dialler, listener);
                if (random.nextInt(3) == 0) {
                    newFlow(listener, dialler);
                }
            }
            if (random.nextBoolean()) {
                addGateway();
            }
            asleep.addAll(sinks.stream().filter(sink -> random.nextInt(4) == 0).toList());
            asleep.stream().filter(sink -> random.nextBoolean()).forEach(sink -> sink.connection.pause());
            ends.forEach(end -> end.onWritable(end.connection));

            for (int steps = random.nextInt(10, 60); steps > 0; steps--) {
                act();
                int[] passes = {random.nextInt(4)};
                runUntil(() -> passes[0]-- == 0, () -> "some passes");
            }
            streams.faults().plugIn();
            sinks.forEach(sink -> sink.setPaused(asleep.contains(sink)));
            awaitFlows();
            asleep.clear();
            sinks.forEach(sink -> sink.setPaused(false));
            awaitFlows();

            ends.forEach(end -> end.connection.close());
            runUntil(() -> ends.stream().allMatch(end -> end.isClosed), () -> "the closes");
            simulation.awaitNoLinks();
            simulation.runFor(Duration.ofSeconds(3));
        }

        /** Clients send to a gateway, which passes everything on to one echo server and checks what comes back. */
        private void addGateway() {
            Side backend = new Side();
            Side echo = new Side();
            join(nodes.get(0), backend, nodes.get(1), echo);
            List<Side> fronts = new ArrayList<>();
            for (int clients = random.nextInt(2, 10); clients > 0; clients--) {
                Side client = new Side();
                Side front = new Side();
                join(nodes.get(2), client, nodes.get(0), front);
                fronts.add(front);
                client.outgoing = new Flow(flows.size(), largest, random);
                flows.add(client.outgoing);
            }
            forward(fronts, backend);
            forward(List.of(echo), echo);
            backend.onMessage = message -> flows.get(Flow.idOf(message)).take(message);
        }

        private static void forward(List<Side> from, Side to) {
            to.onRoom = () -> from.forEach(side -> side.setPaused(false));
            for (Side side : from) {
                side.onMessage = message -> {
                    to.connection.send(message);
                    if (!to.connection.isWritable()) {
                        from.forEach(each -> each.setPaused(true));
                    }
                };
            }
        }

        private void newFlow(Side from, Side to) {
            Flow flow = new Flow(flows.size(), largest, random);
            flows.add(flow);
            from.outgoing = flow;
            to.incoming = flow;
            boolean naps = random.nextInt(4) == 0;
            to.onMessage = message -> {
                flow.take(message);
                if (naps) {
                    to.setPaused(true);
                    to.connection
                            .worker()
                            .schedule(() -> to.setPaused(asleep.contains(to)), Duration.ofMillis(random.nextInt(200)));
                }
            };
            to.lendsBuffers = random.nextInt(3) == 0;
            sinks.add(to);
        }

        private void join(Node dialling, Side dialler, Node listening, Side listener) {
            String peer = listening.listen("mem://n" + ends.size(), listener).peer();
            simulation.await(dialling.connect(peer, dialler));
            ends.addAll(List.of(dialler, listener));
            dialler.node = dialling;
            listener.node = listening;
        }

        private void act() {
            Faults faults = (random.nextInt(4) > 0 ? streams : datagrams).faults();
            Cut how = random.nextBoolean() ? Cut.LOUD : Cut.SILENT;
            switch (random.nextInt(24)) {
                case 0 -> faults.cutAll(how);
                case 1, 2, 3, 4 -> faults.cutAfter(random.nextInt(1 << random.nextInt(4, 21)), how);
                case 5 -> {
                    Node stalled = nodes.get(random.nextInt(3));
                    simulation.setStopped(stalled, true);
                    Duration until = simulation.elapsed().plusMillis(random.nextInt(2500));
                    runUntil(() -> simulation.elapsed().compareTo(until) >= 0, () -> "a stall to end");
                    simulation.setStopped(stalled, false);
                }
                default -> sinks.get(random.nextInt(sinks.size())).setPaused(random.nextBoolean());
            }
        }

        private void awaitFlows() {
            List<Flow> read = new ArrayList<>(flows);
            asleep.forEach(sink -> read.remove(sink.incoming));
            runUntil(
                    () -> read.stream().allMatch(Flow::isDone),
                    () -> read.stream().filter(flow -> !flow.isDone()).toList().toString());
        }

        private void runUntil(BooleanSupplier done, Supplier<String> what) {
            simulation.runUntil(
                    () -> {
                        check();
                        return done.getAsBoolean();
                    },
                    what);
        }

        private void check() {
            for (Side end : ends) {
                if (end.failure != null) {
                    throw new AssertionError("a connection failed: " + end.failure, end.failure);
                }
            }
            for (Node node : nodes) {
                long connections = ends.stream().filter(end -> end.node == node).count();
                // One message may exceed each half, and one more may be on its way to a peer that reads.
                long allowed = node.maxBufferedBytes() + 3L * largest + connections * FLOOR;
                assertTrue(
                        node.bufferedBytes() <= allowed, () -> node.bufferedBytes() + " bytes held, over " + allowed);
                fullest = Math.max(fullest, (double) node.bufferedBytes() / node.maxBufferedBytes());
            }
        }

        @Override
        public void close() {
            simulation.close();
            if (ends.stream().allMatch(end -> end.isClosed)) {
                nodes.forEach(node -> assertEquals(0, node.bufferedBytes(), "bytes held after the close"));
            }
        }
    }

    /** One end of a connection. */
    private static final class Side implements MessageHandler {
        Node node;
        Connection connection;
        Flow outgoing;
        Flow incoming;
        Consumer<Message> onMessage;
        Runnable onRoom = () -> {};
        boolean lendsBuffers;
        boolean isClosed;
        WeftException failure;
        private ByteBuffer lent;
        private int askedSize = -1;

        void setPaused(boolean paused) {
            if (paused) {
                connection.pause();
            } else {
                connection.resume();
            }
        }

        @Override
        public void onOpen(Connection opened) {
            connection = opened;
        }

        @Override
        public ByteBuffer bufferFor(Connection from, int size) {
            assertEquals(-1, askedSize, "asked twice before a message");
            askedSize = size;
            assertNull(lent);
            lent = lendsBuffers ? ByteBuffer.allocate(incoming.nextSize()) : null;
            return lent;
        }

        @Override
        public void onMessage(Connection from, Message message) {
            assertEquals(message.size() > 32 << 10 ? message.size() : -1, askedSize, "what bufferFor was asked");
            assertTrue(lent == null || lent.equals(ByteBuffer.wrap(message.toByteArray())), "the lent buffer's bytes");
            askedSize = -1;
            lent = null;
            onMessage.accept(message);
        }

        @Override
        public void onWritable(Connection writable) {
            onRoom.run();
            if (outgoing != null) {
                outgoing.sendOn(writable);
            }
        }

        @Override
        public void onClose(Connection closed, WeftException cause) {
            isClosed = true;
            failure = cause;
        }
    }
}
