package dev.weft.it.load;

import dev.weft.Connection;
import dev.weft.Weft;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * Connects, and on a cue lends the messages of all its connections at once. The arguments are the peer, the {@link
 * Traffic}, this process's index and the number of processes that share the traffic.
 */
final class Senders {
    private Senders() {}

    public static void main(String[] args) {
        Program.run(() -> {
            Traffic traffic = Traffic.parse(args[1]);
            int count = traffic.senders() / Integer.parseInt(args[3]);
            int number = Integer.parseInt(args[2]) * count * traffic.each();
            ByteBuffer source = traffic.source();
            List<Connection> connections = Program.connect(Weft.open(), args[0], count);
            System.out.println("connected");
            Program.awaitCue();

            List<CompletableFuture<Void>> senders = new ArrayList<>();
            for (Connection connection : connections) {
                CompletableFuture<Void> sent = CompletableFuture.completedFuture(null);
                for (int i = 0; i < traffic.each(); i++) {
                    ByteBuffer message = traffic.message(source, number++);
                    sent = sent.thenCompose(previous -> connection.sendBorrowed(message));
                }
                senders.add(sent);
            }
            senders.forEach(CompletableFuture::join);
            System.out.println("sent");
            Program.awaitCue();
            connections.stream().map(Connection::close).toList().forEach(CompletableFuture::join);
        });
    }
}
