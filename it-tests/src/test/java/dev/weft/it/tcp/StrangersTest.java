package dev.weft.it.tcp;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.weft.it.harness.Child;
import dev.weft.it.harness.Command;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Programs that do not speak Weft, at either end of a link. */
class StrangersTest extends TcpFixture {
    /** Uses plain sockets, by orders of the form {@code VERB ADDRESS COUNT}; the address is its own. */
    public static final class Stranger {
        private static final List<AutoCloseable> HELD = new ArrayList<>();

        private Stranger() {}

        public static void main(String[] arguments) throws IOException {
            BufferedReader orders = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
            for (String line; (line = orders.readLine()) != null; ) {
                String[] order = line.split(" ", -1);
                InetAddress own = InetAddress.getByName(order[1]);
                for (int i = 0; i < Integer.parseInt(order[2]); i++) {
                    switch (order[0]) {
                        case "listen" -> HELD.add(new ServerSocket(7000, 50, own));
                        case "hold" -> HELD.add(call(own));
                        case "http" ->
                            say(own, (i % 2 == 0 ? "GET /" : "HEAD /") + (char) ('a' + i) + " HTTP/1.1\r\n\r\n");
                        case "newer" -> say(own, "WEFT\11\11\0\0");
                        case "older" -> say(own, "WEFT\1\1\0\0");
                        default -> throw new IllegalArgumentException(line);
                    }
                }
                System.out.println("done, holding " + HELD.size());
            }
        }

        private static Socket call(InetAddress from) throws IOException {
            return new Socket("10.9.0.2", 7000, from, 0);
        }

        private static void say(InetAddress from, String text) throws IOException {
            try (Socket link = call(from)) {
                link.getOutputStream().write(text.getBytes(StandardCharsets.ISO_8859_1));
                try {
                    link.shutdownOutput();
                    link.getInputStream().readAllBytes();
                } catch (SocketException reset) {
                    // A reset ends the link as well as a close does.
                }
            }
        }
    }

    @Test
    void probesGiveOneWarningAndHideNoOtherFault() {
        makeHosts();
        a.sh("ip address add 10.9.0.3/24 dev a0");
        Child server = start(weft("serve", B).on(b));
        server.awaitListening();
        start(
                Command.java(Stranger.class).on(a),
                "http 10.9.0.1 20",
                "http 10.9.0.3 20",
                "newer 10.9.0.1 60",
                "older 10.9.0.1 2",
                "newer 10.9.0.3 1");

        server.await("10.9.0.3:.*upgrade Weft on this node");
        assertEquals(1, server.count("looks like HTTP"), server::toString);
        assertEquals(1, server.count("10.9.0.1:.*upgrade Weft on this node"), server::toString);
        assertEquals(1, server.count("10.9.0.1:.*upgrade Weft on the peer"), server::toString);
        assertEquals(4, server.count("Dropped"), server::toString);
    }

    @Test
    void aCallerThatTakesEveryPlaceKeepsNobodyOut() {
        makeHosts();
        a.sh("ip address add 10.9.0.3/24 dev a0");
        // The time-out must not be what makes room.
        Child server = start(weft("serve", B).set("handshake-timeout=1h").on(b));
        Child client = start(witness().on(a));
        server.awaitListening();
        start(Command.java(Stranger.class).on(a), "hold 10.9.0.3 4200").await("^done");
        server.await("10.9.0.3:.*max-handshakes, 4096");

        client.tell("connect " + B);
        assertContains(client.await("^(dialled open|failed).*").group(), "dialled open: tcp a0 10.9.0.1:");
        assertEquals(1, server.count("max-handshakes"), server::toString);
    }

    @Test
    void aSilentServerIsNamedWithinConnectTimeout() {
        makeHosts();
        start(Command.java(Stranger.class).on(b), "listen 10.9.0.2 1").await("^done");
        weft("ping", B)
                .set("connect-timeout=2s")
                .on(a)
                .run()
                .expectStatus(1)
                .expectText("the link opened, but the handshake did not finish", "check that the peer is a Weft node");
    }
}
