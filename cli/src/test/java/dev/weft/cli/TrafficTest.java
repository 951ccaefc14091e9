package dev.weft.cli;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.JsonNode;
import dev.weft.Call;
import dev.weft.Connection;
import dev.weft.Message;
import dev.weft.MessageHandler;
import dev.weft.Node;
import dev.weft.Weft;
import dev.weft.cli.load.Responder;
import dev.weft.testkit.Faults;
import dev.weft.testkit.MemoryTransport;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code ping}, {@code perf} and live {@code reach} against peers on loopback. */
class TrafficTest {
    private final Node server = Weft.builder().set("transports", "tcp").open();

    @AfterEach
    void closeServer() {
        server.close();
    }

    private String serve(MessageHandler handler) {
        return server.listen("tcp://127.0.0.1:0", handler).peer();
    }

    @ParameterizedTest
    @ValueSource(strings = {"0", "5", "64", "1MiB", "3000000"})
    void pingCountsAndTimesEachEcho(String size) throws IOException {
        JsonNode json = Run.weft("ping -c 3 -f --json -s", size, serve(new Responder()))
                .expect(0)
                .json();
        assertEquals("tcp", json.get("transport").asText());
        assertFalse(json.get("device").asText().isEmpty());
        assertEquals(3, json.get("sent").asInt());
        assertEquals(3, json.get("received").asInt());
        List<Long> ordered = Stream.of("min", "p50", "p99", "max")
                .map(key -> json.get("rttNanos").get(key).asLong())
                .toList();
        assertEquals(ordered.stream().sorted().toList(), ordered);
        assertTrue(ordered.get(0) > 0 && json.at("/rttNanos/mean").asLong() >= ordered.get(0), json::toString);
    }

    @Test
    void pingPrintsALineForEachReplyAndKeepsItsInterval() {
        String peer = serve(new Responder());
        long start = System.nanoTime();
        Run.weft("ping -c 3 -i 0.2", peer).expect(0).prints("seq=3 time=").prints("3 sent, 3 received");
        assertTrue(System.nanoTime() - start >= 400_000_000);
    }

    @ParameterizedTest
    @CsvSource({"latency, 64", "latency, 300000", "rate, 0", "rate, 3", "rate, 44", "rate, 45", "bandwidth, 1048577"})
    void perfVerifiesAndItsFiguresAgree(String test, int size) throws IOException {
        JsonNode json = Run.weft(
                        "perf --verify --json --seconds 0.1 --warmup 0.02 --test",
                        test,
                        "-s",
                        size,
                        serve(new Responder()))
                .expect(0)
                .json();
        for (String key : List.of("lost", "duplicated", "reordered", "corrupt", "failovers")) {
            assertEquals(0, json.get(key).asLong(), key);
        }
        double rate =
                json.get("messages").asLong() * 1e9 / json.get("elapsedNanos").asLong();
        assertTrue(rate > 0 && json.at("/rttNanos/p50").asLong() > 0, json::toString);
        assertEquals(rate, json.get("messagesPerSecond").asDouble(), 0.001);
        assertEquals(rate * size, json.get("bytesPerSecond").asDouble(), 1);
    }

    @ParameterizedTest
    @CsvSource({"call, 44", "call, 300000", "get, 3", "get, 1048577", "put, 4096", "put, 1048577", "add, 8"})
    void perfVerifiesCallsAndRemoteMemoryBesideLargeReplies(String test, int size) throws IOException {
        JsonNode json = Run.weft(
                        "perf --verify --json --seconds 0.1 --warmup 0.02 --beside 1MiB --test",
                        test,
                        "-s",
                        size,
                        serve(new Responder().sharing(server)))
                .expect(0)
                .json();
        for (String key : List.of("lost", "duplicated", "reordered", "corrupt", "failovers")) {
            assertEquals(0, json.get(key).asLong(), key);
        }
        assertTrue(json.get("messages").asLong() > 0, json::toString);
        assertEquals(json.get("transport"), json.at("/lanes/0/transport"));
        assertTrue(json.at("/lanes/0/bytes").asLong() > 0, json::toString);
    }

    @Test
    void aWrongReplyFailsTheCallTest() {
        Responder responder = new Responder();
        String peer = serve(new MessageHandler() {
            @Override
            public void onOpen(Connection connection) {
                responder.onOpen(connection);
            }

            @Override
            public void onMessage(Connection from, Message message) {}

            @Override
            public void onCall(Connection from, Message request, Call call) {
                if (request.getLong(0) == 1) {
                    call.reply(new byte[request.size()]);
                } else {
                    responder.onCall(from, request, call);
                }
            }
        });
        Run.weft("perf --test call --verify --seconds 0.05", peer)
                .expect(1)
                .complains("1 lost, 0 duplicated, 0 reordered, 1 corrupt");
    }

    @ParameterizedTest
    @ValueSource(strings = {"call", "get"})
    void aServerThatTakesNoCallsSaysSo(String test) {
        Run.weft("perf --seconds 0.05 --test", test, serve((from, message) -> {}))
                .expect(1)
                .complains("takes no calls");
    }

    @Test
    void perfReportsAsManyMessagesAsThePeerReceived() throws IOException {
        AtomicLong received = new AtomicLong();
        String peer = serve(new Filtered(message -> {
            received.addAndGet(message.size() == 100 ? 1 : 0);
            return 1;
        }));
        JsonNode json = Run.weft("perf --test rate -s 100 --seconds 0.1 --warmup 0 --json", peer)
                .expect(0)
                .complains("Measuring rate")
                .json();
        assertEquals(received.get(), json.get("messages").asLong());
    }

    @ParameterizedTest
    @CsvSource({"0, lost", "2, duplicated"})
    void perfFailsWhenOneMessageIsNotDeliveredOnce(int deliveries, String key) throws IOException {
        String peer = serve(new Filtered(message -> message.size() == 64 && message.getLong(0) == 0 ? deliveries : 1));
        Run run = Run.weft("perf --test rate --verify --seconds 0.05 --json", peer);
        assertEquals(1, run.expect(1).complains("1 " + key).json().get(key).asInt());
    }

    @Test
    void aWrongEchoFailsTheRun() {
        String peer = serve((from, message) -> {
            byte[] echo = message.toByteArray();
            echo[echo.length - 1] ^= 1;
            from.send(echo);
        });
        Run.weft("ping -c 2 -f", peer).expect(1).complains("2 corrupt");
    }

    @Test
    void aOneWayTestNeedsMoreThanAnEchoServer() {
        Run.weft("perf --test rate --seconds 0.05", serve((from, message) -> from.send(message)))
                .expect(1)
                .complains("weft serve");
    }

    @Test
    void aFailureOnTheWayGivesItsCauseAndTheFiguresSoFar() throws IOException {
        String peer = serve((from, message) -> {
            if (message.getLong(0) < 2) {
                from.send(message);
            } else {
                from.abort("had enough");
            }
        });
        JsonNode json = Run.weft("ping -i 0 --json", peer)
                .expect(1)
                .complains("had enough")
                .json();
        assertEquals(3, json.get("sent").asInt());
        assertEquals(2, json.get("received").asInt());
        assertEquals("PEER_ABORTED", json.get("errorCode").asText());
    }

    @Test
    void aPeerThatNeverAnswersIsNotWaitedForEndlessly() throws IOException {
        JsonNode json = Run.weft("ping -c 1 --json --set peer-timeout=3s", serve((from, message) -> {}))
                .expect(1)
                .json();
        assertEquals(0, json.get("received").asInt());
        assertTrue(json.get("rttNanos").isNull());
    }

    @Test
    void aMessageOverTheLimitIsAMistakeOfUsage() {
        Run.weft("ping -s 2k --set max-message-size=1k", serve(new Responder()))
                .expect(2)
                .complains("max-message-size");
    }

    @ParameterizedTest
    @ValueSource(strings = {"ping", "perf", "reach"})
    void nobodyListeningNamesTheAddressAndListsThePaths(String command) throws IOException {
        try (Socket reserved = new Socket()) {
            reserved.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
            String address = "127.0.0.1:" + reserved.getLocalPort();
            JsonNode json = Run.weft(command, "--json", "tcp://" + address)
                    .expect(1)
                    .complains(address)
                    .json();
            assertEquals("unreachable", json.at("/paths/0/verdict").asText());
        }
    }

    @Test
    void aPortInUseIsAFailure() {
        String peer = serve(new Responder());
        Run.weft("serve", peer).expect(1).complains(peer.substring("tcp://".length()));
    }

    @Test
    void reachConfirmsThePathThatWouldBeChosen() throws IOException {
        JsonNode best = Run.weft("reach --json --set path-timeout=5s", serve(new Responder()))
                .expect(0)
                .json()
                .at("/paths/0");
        assertEquals("tcp", best.get("transport").asText());
        assertEquals("confirmed", best.get("verdict").asText());
        assertTrue(best.get("chosen").asBoolean());
    }

    @ParameterizedTest
    @ValueSource(strings = {"LATENCY", "RATE", "BANDWIDTH"})
    void perfSurvivesACutAndReportsIt(PerfCommand.Test test) {
        MemoryTransport memory = MemoryTransport.streams("mem");
        Supplier<Node> open = () -> Weft.builder()
                .discovery(false)
                .provider(memory)
                .set("transports", "mem")
                .open();
        try (Node listening = open.get();
                Node dialling = open.get()) {
            AtomicBoolean cut = new AtomicBoolean();
            PerfCommand perf = new PerfCommand();
            perf.peer = listening
                    .listen("mem://server", new Filtered(message -> {
                        if (!cut.getAndSet(true)) {
                            memory.faults().cutAll(Faults.Cut.LOUD);
                        }
                        return 1;
                    }))
                    .peer();
            perf.test = test;
            perf.verify = true;
            perf.duration = Duration.ofMillis(100);
            PrintStream nowhere = new PrintStream(OutputStream.nullOutputStream());
            JsonNode json = perf.measure(dialling, new Output(nowhere, nowhere, false), new CompletableFuture<>());
            assertTrue(json.get("failovers").asInt() >= 1, json::toString);
            assertEquals("mem", json.at("/pathChanges/0/transport").asText());
            assertEquals(0, json.get("lost").asInt());
        }
    }

    /** Hands each message to a responder as many times as a function says. */
    private static final class Filtered implements MessageHandler {
        private final Responder responder = new Responder();
        private final Function<Message, Integer> deliveries;

        Filtered(Function<Message, Integer> deliveries) {
            this.deliveries = deliveries;
        }

        @Override
        public void onOpen(Connection connection) {
            responder.onOpen(connection);
        }

        @Override
        public void onMessage(Connection from, Message message) {
            for (int left = deliveries.apply(message); left > 0; left--) {
                responder.onMessage(from, message);
            }
        }
    }
}
