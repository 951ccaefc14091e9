package dev.weft.examples;

import dev.weft.Connection;
import dev.weft.Message;
import dev.weft.MessageHandler;
import dev.weft.Node;
import dev.weft.SendResult;
import dev.weft.Weft;
import dev.weft.WeftException;
import java.io.EOFException;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Usage: {@code EchoClient [PEER]}. Sends numbered messages as fast as the peer takes them, and checks the replies. */
public final class EchoClient implements MessageHandler {
    private static final int MESSAGES = 100_000;
    private static final int MESSAGE_SIZE = 1024;

    private final CompletableFuture<Integer> echoed = new CompletableFuture<>();
    private final ByteBuffer message = ByteBuffer.allocateDirect(MESSAGE_SIZE);
    private int sent;
    private int received;

    private EchoClient() {}

    public static void main(String[] args) {
        try (Node node = Weft.open()) {
            EchoClient client = new EchoClient();
            Connection peer = node.connect(args.length > 0 ? args[0] : "tcp://127.0.0.1:7000", client)
                    .join();
            System.out.println(client.echoed.join() + " messages echoed over " + peer.path());
        }
    }

    @Override
    public void onOpen(Connection connection) {
        onWritable(connection);
    }

    /** Sends until back-pressure, after which Weft calls this again. */
    @Override
    public void onWritable(Connection connection) {
        while (sent < MESSAGES && connection.trySend(message.putInt(0, sent)) == SendResult.SENT) {
            sent++;
        }
    }

    @Override
    public void onMessage(Connection from, Message reply) {
        if (reply.getInt(0) != received) {
            throw new IllegalStateException("expected reply " + received + ", but got " + reply.getInt(0));
        }
        if (++received == MESSAGES) {
            echoed.complete(received);
        }
    }

    @Override
    public void onClose(Connection connection, @Nullable WeftException failure) {
        echoed.completeExceptionally(failure != null ? failure : new EOFException("the server closed early"));
    }
}
