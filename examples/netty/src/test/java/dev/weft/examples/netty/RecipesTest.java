package dev.weft.examples.netty;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.Node;
import dev.weft.Weft;
import dev.weft.netty.WeftIoHandler;
import dev.weft.netty.WeftServerSocketChannel;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import java.io.IOException;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.arrow.flight.FlightClient;
import org.apache.arrow.flight.FlightServer;
import org.apache.arrow.flight.FlightStream;
import org.apache.arrow.flight.Location;
import org.apache.arrow.flight.NoOpFlightProducer;
import org.apache.arrow.flight.Ticket;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.IntVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import reactor.core.publisher.Mono;
import reactor.netty.DisposableServer;

class RecipesTest {
    private static final int ROWS = 1_500_000;
    private static final List<Node> NODES = new ArrayList<>();
    private static final EventLoopGroup LOOPS =
            new MultiThreadIoEventLoopGroup(2, WeftIoHandler.newFactory(Weft::builder, NODES::add));

    @AfterAll
    static void stop() throws InterruptedException {
        LOOPS.shutdownGracefully(0, 1, TimeUnit.MINUTES).sync();
    }

    @Test
    void flightStreamsABatchThatIsLargerThanGrpcsDefaultLimit() throws Exception {
        try (BufferAllocator allocator = new RootAllocator();
                FlightServer server = FlightRecipe.server(
                                LOOPS, allocator, Location.forGrpcInsecure("127.0.0.1", 0), new Counting(allocator))
                        .start();
                FlightClient client = FlightRecipe.client(LOOPS, allocator, "127.0.0.1", server.getPort());
                FlightStream stream = client.getStream(new Ticket(new byte[0]))) {
            assertTrue(stream.next());
            IntVector numbers = (IntVector) stream.getRoot().getVector(0);
            assertEquals(ROWS, numbers.getValueCount());
            for (int i = 0; i < ROWS; i++) {
                assertEquals(i, numbers.get(i));
            }
            assertTrue(mostBytesOnAConnection() > 4L * ROWS);
        }
    }

    @Test
    void reactorAnswersItsOwnClientOverWeftAndAPlainOneOnTheSamePort() throws IOException {
        DisposableServer server = ReactorRecipe.server(LOOPS)
                .host("127.0.0.1")
                .option(WeftServerSocketChannel.ACCEPT_PLAIN_CLIENTS, true)
                .handle((request, response) -> {
                    StringBuilder type = new StringBuilder();
                    request.withConnection(
                            open -> type.append(open.channel().getClass().getSimpleName()));
                    return response.sendString(Mono.just(type.toString()));
                })
                .bindNow();
        String url = "http://127.0.0.1:" + server.port();
        try (var plain = URI.create(url).toURL().openStream()) {
            assertEquals("PlainChannel", new String(plain.readAllBytes(), StandardCharsets.UTF_8));
            assertEquals(
                    "WeftSocketChannel",
                    ReactorRecipe.client(LOOPS)
                            .get()
                            .uri(url)
                            .responseContent()
                            .aggregate()
                            .asString()
                            .block(Duration.ofMinutes(1)));
        } finally {
            server.disposeNow();
        }
    }

    @ParameterizedTest
    @CsvSource({"Arrow Flight, FlightRecipe", "Reactor Netty, ReactorRecipe"})
    void thePageShowsTheseLines(String heading, String recipe) throws IOException {
        Path root = Path.of(System.getProperty("project.root"));
        Matcher block = Pattern.compile("(?s)### " + heading + ".*?```java\\R(.*?)```")
                .matcher(Files.readString(root.resolve("docs/netty.md")));
        assertTrue(block.find(), heading);
        String source = Files.readString(
                root.resolve("examples/netty/src/main/java/dev/weft/examples/netty/" + recipe + ".java"));
        for (String paragraph : block.group(1).split("\\R\\R", -1)) {
            assertTrue(source.replaceAll("\\s", "").contains(paragraph.replaceAll("\\s", "")), paragraph);
        }
    }

    private static long mostBytesOnAConnection() {
        return NODES.stream()
                .flatMap(node -> node.connections().stream())
                .mapToLong(connection -> connection.counters().bytesReceived())
                .max()
                .orElse(0);
    }

    private static final class Counting extends NoOpFlightProducer {
        private final BufferAllocator allocator;

        Counting(BufferAllocator allocator) {
            this.allocator = allocator;
        }

        @Override
        public void getStream(CallContext context, Ticket ticket, ServerStreamListener listener) {
            IntVector numbers = new IntVector("number", allocator);
            numbers.allocateNew(ROWS);
            for (int i = 0; i < ROWS; i++) {
                numbers.set(i, i);
            }
            numbers.setValueCount(ROWS);
            try (VectorSchemaRoot root = VectorSchemaRoot.of(numbers)) {
                listener.start(root);
                listener.putNext();
            }
            listener.completed();
        }
    }
}
