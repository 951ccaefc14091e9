package dev.weft.examples;

import com.google.inject.Guice;
import com.google.inject.Inject;
import com.google.inject.Injector;
import dev.weft.Connection;
import dev.weft.Listener;
import dev.weft.Message;
import dev.weft.MessageHandler;
import dev.weft.Node;
import dev.weft.guice.WeftModule;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** A server and a client that Guice wires to one node. */
public final class GuiceApplication {
    private GuiceApplication() {}

    /** A service of the application's own. */
    interface Greeter {
        String greet(String name);
    }

    static final class Server implements MessageHandler {
        private final Node node;
        private final Greeter greeter;

        @Inject
        Server(Node node, Greeter greeter) {
            this.node = node;
            this.greeter = greeter;
        }

        Listener start() {
            return node.listen("tcp://127.0.0.1:0", this);
        }

        @Override
        public void onMessage(Connection from, Message message) {
            String name = new String(message.toByteArray(), StandardCharsets.UTF_8);
            from.send(greeter.greet(name).getBytes(StandardCharsets.UTF_8));
        }
    }

    static final class Client {
        private final Node node;

        @Inject
        Client(Node node) {
            this.node = node;
        }

        String ask(String peer, String name) {
            CompletableFuture<byte[]> reply = new CompletableFuture<>();
            node.connect(peer, (from, message) -> reply.complete(message.toByteArray()))
                    .thenCompose(connection -> connection.send(name.getBytes(StandardCharsets.UTF_8)))
                    .join();
            return new String(reply.orTimeout(30, TimeUnit.SECONDS).join(), StandardCharsets.UTF_8);
        }
    }

    public static void main(String[] args) {
        Injector injector = Guice.createInjector(
                new WeftModule(), binder -> binder.bind(Greeter.class).toInstance(name -> "Hello, " + name));
        try (Node unused = injector.getInstance(Node.class)) {
            Listener listener = injector.getInstance(Server.class).start();
            System.out.println(injector.getInstance(Client.class).ask(listener.peer(), "Guice"));
        }
    }
}
