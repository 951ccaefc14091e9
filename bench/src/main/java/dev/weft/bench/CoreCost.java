package dev.weft.bench;

import dev.weft.Call;
import dev.weft.Connection;
import dev.weft.Message;
import dev.weft.MessageHandler;
import dev.weft.Node;
import dev.weft.Payload;
import dev.weft.SendResult;
import dev.weft.Weft;
import dev.weft.Worker;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;

/**
 * What Weft's own code costs for each message or call of 64 bytes, at both ends together. One thread polls two manual
 * workers that talk through shared memory, so nothing waits and no cache line changes cores. Run it with {@code
 * scripts/bench-core}.
 */
@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@Fork(3)
@Warmup(iterations = 5, time = 1)
@Measurement(iterations = 5, time = 1)
@SuppressWarnings("NullAway.Init") // JMH calls connect first.
public class CoreCost {
    private static final int BATCH = 64;
    private static final Duration TIMEOUT = Duration.ofMinutes(1);

    private final ByteBuffer message = ByteBuffer.allocateDirect(64);
    private final CompletableFuture<?>[] replies = new CompletableFuture<?>[BATCH];
    private Node serverNode;
    private Node clientNode;
    private Worker server;
    private Worker client;
    private Connection connection;
    private boolean echoes;
    private long sent;
    private long arrived;

    @Setup
    public void connect() {
        serverNode = open();
        clientNode = open();
        server = serverNode.workers().get(0);
        client = clientNode.workers().get(0);
        String address =
                server.listen("shm://" + UUID.randomUUID(), new Server()).peer();
        connection = await(client.connect(address, (from, echo) -> arrived++));
    }

    @TearDown
    public void close() {
        await(connection.close());
        clientNode.close();
        serverNode.close();
    }

    /** A pass that finds nothing. Each round trip below has three passes. */
    @Benchmark
    public int emptyPass() {
        return client.poll();
    }

    @Benchmark
    public void messageRoundTrip() {
        echoes = true;
        send();
        awaitArrivals();
    }

    @Benchmark
    @OperationsPerInvocation(BATCH)
    public void messageInStream() {
        for (int i = 0; i < BATCH; i++) {
            send();
        }
        awaitArrivals();
    }

    @Benchmark
    public void callRoundTrip() {
        await(connection.call(message, TIMEOUT)).close();
    }

    @Benchmark
    @OperationsPerInvocation(BATCH)
    public void callAmongMany() {
        for (int i = 0; i < BATCH; i++) {
            replies[i] = connection.call(message, TIMEOUT);
        }
        for (CompletableFuture<?> reply : replies) {
            ((Payload) await(reply)).close();
        }
    }

    private void send() {
        while (connection.trySend(message) != SendResult.SENT) {
            pollBoth();
        }
        sent++;
    }

    private void awaitArrivals() {
        client.poll();
        while (arrived < sent) {
            pollBoth();
        }
    }

    private <T> T await(CompletableFuture<T> future) {
        if (!future.isDone()) {
            client.poll();
        }
        while (!future.isDone()) {
            pollBoth();
        }
        return future.join();
    }

    private void pollBoth() {
        server.poll();
        client.poll();
    }

    private static Node open() {
        return Weft.builder().set("progress", "manual").set("transports", "shm").open();
    }

    private final class Server implements MessageHandler {
        @Override
        public void onMessage(Connection from, Message received) {
            if (!echoes) {
                arrived++;
            } else if (from.trySend(received) != SendResult.SENT) {
                throw new IllegalStateException("a lone echo was refused");
            }
        }

        @Override
        public void onCall(Connection from, Message request, Call call) {
            call.reply(request);
        }
    }
}
