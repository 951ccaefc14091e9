package com.example.app;

import com.google.inject.Guice;
import dev.weft.Connection;
import dev.weft.Listener;
import dev.weft.Node;
import dev.weft.TransportStatus;
import dev.weft.Weft;
import dev.weft.guice.WeftModule;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.CompletableFuture;

/** Lists its plugins, then sends itself a message and says which transport carried it. */
public final class Main {
    public static void main(String[] args) {
        try (Node server = Weft.open();
                Node client = Guice.createInjector(new WeftModule()).getInstance(Node.class)) {
            System.out.println("plugins: "
                    + server.describe().transports().stream()
                            .map(TransportStatus::name)
                            .sorted()
                            .toList());
            Listener listener = server.listen("tcp://127.0.0.1:0", (from, message) -> from.send(message));
            CompletableFuture<byte[]> reply = new CompletableFuture<>();
            Connection peer = client.connect(listener.peer(), (from, message) -> reply.complete(message.toByteArray()))
                    .join();
            peer.send("hello".getBytes(StandardCharsets.UTF_8)).join();
            System.out.println(new String(reply.join(), StandardCharsets.UTF_8) + " over "
                    + peer.path().transport());
        }
    }
}
