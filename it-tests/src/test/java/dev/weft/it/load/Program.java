package dev.weft.it.load;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.weft.Connection;
import dev.weft.MessageHandler;
import dev.weft.Node;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.function.Executable;
import org.slf4j.LoggerFactory;

/** What the main classes of this package share. Their settings come from system properties. */
final class Program {
    private static final int CONNECTS_AT_ONCE = 10;
    private static final BufferedReader INPUT = new BufferedReader(new InputStreamReader(System.in, UTF_8));

    private Program() {}

    /** Exits with 0 if {@code body} returns, and else with 1, whatever other threads are doing. */
    static void run(Executable body) {
        try {
            body.execute();
            System.exit(0);
        } catch (Throwable failure) {
            LoggerFactory.getLogger(Program.class).error("The program has failed", failure);
        } finally {
            Runtime.getRuntime().halt(1);
        }
    }

    /** Listens on the one transport that the node has, and returns the peer. */
    static String listen(Node node, MessageHandler handler) {
        return node.listen(listenUri(System.getProperty("weft.transports")), handler)
                .peer();
    }

    static String listenUri(String transport) {
        return transport.equals("shm") ? "shm:///" : "tcp://127.0.0.1:0";
    }

    static List<Connection> connect(Node node, String peer, int count) {
        List<CompletableFuture<Connection>> connecting = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            if (i >= CONNECTS_AT_ONCE) {
                connecting.get(i - CONNECTS_AT_ONCE).join();
            }
            connecting.add(node.connect(peer, (from, message) -> {}));
        }
        return connecting.stream().map(CompletableFuture::join).toList();
    }

    /** Waits until the test says a line. */
    static void awaitCue() throws IOException {
        if (INPUT.readLine() == null) {
            throw new IOException("the test has gone");
        }
    }
}
