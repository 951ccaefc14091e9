package dev.weft.ib;

import static dev.weft.ib.NodesInGuest.PATIENCE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.JsonNode;
import dev.weft.Access;
import dev.weft.Block;
import dev.weft.Connection;
import dev.weft.LaneUse;
import dev.weft.Node;
import dev.weft.NodeBuilder;
import dev.weft.Weft;
import dev.weft.it.harness.Child;
import dev.weft.it.harness.Command;
import dev.weft.it.harness.Wait;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Gets and puts on Soft-RoCE, judged by the kernel's counters: it counts packets and messages, and RDMA is no message. */
class RemoteMemoryInSoakGuest {
    private static final int PACKET_SIZE = 1024;
    private static final int PLACES = 4;
    private static final int SIZE = 150_000;

    @Test
    void perfVerifiesEveryTestAndGetsAndPutsAreRdma() {
        try (Child server = start("rxe1", Command.weft("serve", "tcp://198.51.100.2:0"))) {
            Wait.until(PATIENCE, () -> server.count("^listening ") > 0 || !server.isAlive(), server::toString);
            String peer = server.awaitListening();
            perf(peer, "call", 64);
            perf(peer, "add", 8);
            for (String test : List.of("get", "put")) {
                long packetsBefore = packets();
                long messagesBefore = SoftRoce.messages();

                long bytes = SIZE * perf(peer, test, SIZE);

                long packets = packets() - packetsBefore;
                long messages = SoftRoce.messages() - messagesBefore;
                String figures =
                        "%s: %d bytes in %d packets, and %d messages".formatted(test, bytes, packets, messages);
                System.out.println(figures);
                assertTrue(packets * PACKET_SIZE >= bytes && messages * Buffers.MESSAGE_SIZE < bytes / 2, figures);
            }
        }
    }

    private static long packets() {
        return (long) SoftRoce.counter(0, "rcvd_pkts") + SoftRoce.counter(1, "rcvd_pkts");
    }

    @Test
    void aServerThatCannotPinItsRegionServesItByMessagesAndSaysWhy() {
        Command limited = Command.weft("serve", "tcp://198.51.100.2:0")
                .under("prlimit", "--memlock=" + (8 << 20), "setpriv", "--bounding-set=-ipc_lock");
        try (Child server = start("rxe1", limited)) {
            Wait.until(PATIENCE, () -> server.count("^listening ") > 0 || !server.isAlive(), server::toString);

            perf(server.awaitListening(), "get", 1 << 20);

            assertEquals(1, server.count("The memlock limit is 8192 KiB"), server::toString);
        }
    }

    /** Returns how many operations it verified. */
    private static long perf(String peer, String test, int size) {
        Command command = Command.weft("perf", peer, "--test", test, "-s", "" + size, "--verify", "--json")
                .with("--warmup", "0", "--seconds", size == SIZE ? "20" : "3");
        try (Child perf = start("rxe0", command)) {
            JsonNode report = perf.awaitExit(PATIENCE).expectStatus(0).json();
            System.out.println(report);
            for (String fault : List.of("lost", "duplicated", "reordered", "corrupt", "failovers")) {
                assertEquals(0, report.required(fault).asLong(), report::toString);
            }
            assertEquals("ib", report.required("transport").asText());
            assertTrue(report.required("messages").asLong() > 0, report::toString);
            return report.required("messages").asLong();
        }
    }

    private static Child start(String adapter, Command command) {
        return command.set("transports=ib,tcp", "ib.devices=" + adapter, "path-timeout=1m", "suspect-timeout=1m")
                .set("probe-timeout=2m", "connect-timeout=4m", "handshake-timeout=2m", "peer-timeout=2m", "max-lanes=1")
                .start();
    }

    @Test
    void putsSurviveCutsAndGoByRdmaAgainAfterEach() throws Exception {
        try (Node users = node("ib,tcp", "rxe0", 1);
                Node owners = node("ib,tcp", "rxe1", 1)) {
            Puts puts = new Puts(users, owners, "tcp://198.51.100.2:0");
            for (int cut = 0; cut < 5; cut++) {
                puts.untilByRdma();
                CompletableFuture<Void> round = puts.start();
                SoftRoce.lose(100);
                try {
                    round.get();
                    puts.until(() -> puts.user.path().transport().equals("tcp"));
                } finally {
                    SoftRoce.stopLosing();
                }
            }
            puts.untilByRdma();
            System.out.println(
                    puts.rounds + " rounds of puts, " + puts.user.counters().failovers() + " failovers");
        }
    }

    @Test
    void putsSpreadOverTwoRailsAndOutliveOne() throws Exception {
        SoftRoce.shell("""
                ip link add veth2 type veth peer name veth3
                for i in 2 3; do
                    ip link set veth$i up
                    ip addr add 203.0.113.$i/24 dev veth$i
                done
                for i in 2 3; do rdma link add rxe$i type rxe netdev veth$i; done""");
        try (Node users = node("ib", "rxe0,rxe2", 2);
                Node owners = node("ib", "rxe1,rxe3", 2)) {
            Puts puts = new Puts(users, owners, "ib://*");
            puts.until(() -> puts.user.lanes().stream()
                            .filter(lane -> lane.isOpen() && lane.bytesSent() > 20 * SIZE)
                            .count()
                    == 2);
            puts.untilByRdma();
            print(puts.user.lanes());

            CompletableFuture<Void> round = puts.start();
            SoftRoce.shell("for i in 2 3; do tc qdisc add dev veth$i root netem loss 100%; done");
            round.get();

            puts.until(() -> puts.user.lanes().stream()
                    .noneMatch(
                            lane -> lane.isOpen() && lane.path().localDevice().equals("rxe2:1")));
            puts.untilByRdma();
            print(puts.user.lanes());
        } finally {
            SoftRoce.shell("rdma link delete rxe2; rdma link delete rxe3; ip link delete veth2");
        }
    }

    private static void print(List<LaneUse> lanes) {
        lanes.forEach(lane -> System.out.printf(
                "%s -> %s, %s: %d bytes%n",
                lane.path().localDevice(),
                lane.path().remoteDevice(),
                lane.isOpen() ? "open" : "closed",
                lane.bytesSent()));
    }

    private static Node node(String transports, String adapters, int lanes) {
        NodeBuilder builder = Weft.builder().set("transports", transports).set("ib.devices", adapters);
        Stream.of("probe", "connect", "handshake", "peer", "close")
                .forEach(wait -> builder.set(wait + "-timeout", "2m"));
        return builder.set("path-timeout", "1s")
                .set("suspect-timeout", "1s")
                .set("max-lanes", "" + lanes)
                .open();
    }

    /** Writes new bytes over the same places again and again, so that a late or a lost put shows. */
    private static final class Puts {
        final Connection user;
        int rounds;
        private final Block own;
        private final Block shared;
        private final long key;

        Puts(Node users, Node owners, String uri) throws Exception {
            own = users.allocate(PLACES * SIZE);
            shared = owners.allocate(PLACES * SIZE);
            CompletableFuture<Long> keyed = new CompletableFuture<>();
            String peer = owners.listen(
                            uri,
                            (from, message) -> keyed.complete(
                                    from.share(shared, Access.WRITE).key()))
                    .peer();
            user = users.connect(peer, (from, message) -> {}).get();
            user.send(new byte[1]);
            key = keyed.get();
        }

        /** Starts a round, which ends with a look at the owner's memory. */
        CompletableFuture<Void> start() {
            assertEquals(own.slice(0, PLACES * SIZE), shared.slice(0, PLACES * SIZE), "after round " + rounds);
            byte[] bytes = new byte[PLACES * SIZE];
            new SplittableRandom(++rounds).nextBytes(bytes);
            own.slice(0, bytes.length).put(bytes);
            List<CompletableFuture<Void>> all = new ArrayList<>();
            for (int at = 0; at < bytes.length; at += SIZE) {
                all.add(user.put(key, at, own.slice(at, SIZE)));
            }
            return CompletableFuture.allOf(all.toArray(CompletableFuture<?>[]::new))
                    .thenRun(() -> assertEquals(ByteBuffer.wrap(bytes), shared.slice(0, bytes.length)));
        }

        void until(BooleanSupplier condition) {
            Wait.until(
                    PATIENCE,
                    () -> {
                        start().join();
                        return condition.getAsBoolean();
                    },
                    () -> user.lanes().toString());
        }

        /** Goes on until a round on ib has had too few messages to hold half of its bytes. */
        void untilByRdma() {
            until(() -> {
                long before = SoftRoce.messages();
                long failovers = user.counters().failovers();
                start().join();
                return user.path().transport().equals("ib")
                        && user.counters().failovers() == failovers
                        && (SoftRoce.messages() - before) * Buffers.MESSAGE_SIZE < PLACES * SIZE / 2;
            });
        }
    }
}
