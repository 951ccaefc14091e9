package dev.weft.spark.shuffle;

import com.codahale.metrics.Counter;
import com.codahale.metrics.Gauge;
import com.codahale.metrics.MetricRegistry;
import dev.weft.Call;
import dev.weft.Connection;
import dev.weft.ConnectionRequest;
import dev.weft.Message;
import dev.weft.MessageHandler;
import dev.weft.Node;
import dev.weft.WeftException;
import java.security.SecureRandom;
import java.util.Objects;
import java.util.concurrent.Executor;
import java.util.function.Function;
import org.apache.spark.network.buffer.ManagedBuffer;
import org.jspecify.annotations.Nullable;

/** The listener's handler: it serves this executor's shuffle blocks to peers that show its token. */
public final class ShuffleServer implements MessageHandler {
    private final Context context;
    private final Workers workers;

    /** What the connections share. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    record Context(byte[] token, Slots slots, Function<String, ManagedBuffer> blocks, Executor disk, Counter bytes) {}

    /**
     * Takes the memory for its slots from {@code node}.
     *
     * @param blocks finds a block by its name
     * @param disk runs {@code blocks} and all reads
     */
    public ShuffleServer(Node node, Function<String, ManagedBuffer> blocks, Executor disk, MetricRegistry metrics) {
        byte[] token = new byte[Protocol.TOKEN_SIZE];
        new SecureRandom().nextBytes(token);
        workers = Workers.serving(node);
        Slots slots = new Slots(node);
        metrics.register("slotsInUse", (Gauge<Integer>) slots::inUse);
        context = new Context(token, slots, blocks, disk, metrics.counter("bytesServed"));
    }

    /** Returns a copy of the secret that a client must show. Any thread. */
    public byte[] token() {
        return context.token().clone();
    }

    @Override
    public void onRequest(ConnectionRequest request) {
        request.assign(workers.next(), this);
    }

    @Override
    public void onOpen(Connection connection) {
        connection.attach(new ServedPeer(connection, context));
    }

    @Override
    public void onCall(Connection from, Message request, Call call) {
        switch (request.getByte(0)) {
            case Protocol.OPEN -> peer(from).open(request, call);
            case Protocol.NEXT -> peer(from).next(request, call);
            default -> call.fail("unknown request " + request.getByte(0));
        }
    }

    @Override
    public void onMessage(Connection from, Message message) {
        switch (message.getByte(0)) {
            case Protocol.RELEASE -> peer(from).release(Math.toIntExact(message.getLong(Protocol.NUMBER)));
            case Protocol.CLOSE -> peer(from).close(message.getLong(Protocol.NUMBER));
            default -> from.abort("unknown message " + message.getByte(0));
        }
    }

    @Override
    public void onClose(Connection connection, @Nullable WeftException failure) {
        peer(connection).onClose();
    }

    private static ServedPeer peer(Connection connection) {
        return (ServedPeer) Objects.requireNonNull(connection.attachment());
    }
}
