package dev.weft.it.tcp;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.it.harness.Child;
import dev.weft.it.harness.Wait;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketException;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Mistakes and misbehaving peers, between processes on loopback. */
class BadInputTest extends TcpFixture {
    private static final byte[] PREAMBLE = {'W', 'E', 'F', 'T', 2, 2, 0, 0};
    private static final byte[] OLDER_PREAMBLE = {'W', 'E', 'F', 'T', 1, 1, 0, 0};
    private static final byte[] NEWER_PREAMBLE = {'W', 'E', 'F', 'T', 9, 9, 0, 0};
    private static final InetAddress HERE = InetAddress.getLoopbackAddress();

    private static String at(int port) {
        return "127.0.0.1:" + port;
    }

    @Test
    void aPortInUseIsNamed() throws IOException {
        try (ServerSocket holder = new ServerSocket(0, 1, HERE)) {
            weft("serve", "tcp://" + at(holder.getLocalPort()))
                    .env("LC_ALL", "C")
                    .run()
                    .expectStatus(1)
                    .expectText(at(holder.getLocalPort()), "already in use", "another port")
                    .expectNoStackTrace();
        }
    }

    @Test
    void nobodyListeningIsNamed() throws IOException {
        try (Socket holder = new Socket()) {
            holder.bind(new InetSocketAddress(HERE, 0));
            weft("ping", "tcp://" + at(holder.getLocalPort()))
                    .env("LC_ALL", "C")
                    .run()
                    .expectStatus(1)
                    .expectText(at(holder.getLocalPort()), "nothing is listening")
                    .expectNoStackTrace();
        }
    }

    @Test
    void anUnknownHostIsNamed(@TempDir Path folder) throws IOException {
        // With a hosts file of its own the JVM asks no name server.
        weft("ping", "tcp://nowhere.invalid:7000")
                .jvmOptions("-Djdk.net.hosts.file=" + Files.writeString(folder.resolve("hosts"), ""))
                .run()
                .expectStatus(1)
                .expectText("unknown host nowhere.invalid")
                .expectNoStackTrace();
    }

    @Test
    void aDiallerNamesWhatAnswersInsteadOfItsPeer() throws IOException {
        Child client = start(witness());
        List<Map.Entry<byte[], String>> answers = List.of(
                Map.entry(NEWER_PREAMBLE, "upgrade Weft on this node"),
                Map.entry(OLDER_PREAMBLE, "upgrade Weft on the peer"),
                Map.entry("HTTP/1.1 400 Bad Request\r\n\r\n".getBytes(StandardCharsets.US_ASCII), "HTTP"),
                Map.entry(afterPreamble(2, Integer.MAX_VALUE), "over the limit"),
                Map.entry(afterPreamble(2, 100), "middle of a frame"));
        int failures = 0;
        for (Map.Entry<byte[], String> answer : answers) {
            try (ServerSocket server = new ServerSocket(0, 1, HERE)) {
                server.setSoTimeout((int) Wait.PATIENCE.toMillis());
                client.tell("connect tcp://" + at(server.getLocalPort()));
                try (Socket link = server.accept()) {
                    sendAndAwaitClose(link, answer.getKey());
                }
                assertContains(
                        client.await("^failed: NO_PATH.*", ++failures).group(),
                        at(server.getLocalPort()),
                        answer.getValue());
            }
        }
    }

    @Test
    void aListenerNamesEachBadClientWhileOthersCarryOn() throws IOException {
        Child server = start(weft("serve", LOOPBACK));
        Child client = start(witness());
        String peer = server.awaitListening();
        client.tell("connect " + peer);
        client.tell("stream");
        client.await("^streaming");

        List<Map.Entry<byte[], String>> visits = List.of(
                Map.entry("GET / HTTP/1.1\r\nHost: x\r\n\r\n".getBytes(StandardCharsets.US_ASCII), "HTTP"),
                Map.entry(NEWER_PREAMBLE, "upgrade Weft on this node"),
                Map.entry(OLDER_PREAMBLE, "upgrade Weft on the peer"),
                Map.entry(afterPreamble(1, Integer.MAX_VALUE), "over the limit"),
                Map.entry(afterPreamble(1, 100), "middle of a frame"));
        for (Map.Entry<byte[], String> visit : visits) {
            try (Socket link = new Socket(HERE, URI.create(peer).getPort())) {
                sendAndAwaitClose(link, visit.getKey());
                server.await(at(link.getLocalPort()) + "\\b.*" + visit.getValue());
            }
        }

        client.tell("finish");
        assertEquals(
                "dialled closed", client.await("^dialled (closed|failed).*").group());
    }

    /** Returns a preamble and the header of a frame whose body never comes. */
    private static byte[] afterPreamble(int type, int length) {
        return ByteBuffer.allocate(PREAMBLE.length + 24)
                .put(PREAMBLE)
                .putInt(type << 24)
                .putInt(length)
                .array();
    }

    private static void sendAndAwaitClose(Socket link, byte[] bytes) throws IOException {
        link.setSoTimeout((int) Wait.PATIENCE.toMillis());
        link.getOutputStream().write(bytes);
        try {
            link.shutdownOutput();
            link.getInputStream().transferTo(OutputStream.nullOutputStream());
        } catch (SocketException reset) {
            // A reset ends the link as well as a close does.
        }
    }

    @Test
    void aReceiverThatStopsReadingBoundsTheSendersMemory() {
        Child server = start(witness(), "listen " + LOOPBACK + " paused");
        Child client = start(witness().jvmOptions("-Xmx32m", "-XX:MaxDirectMemorySize=16m"));
        client.tell("connect " + server.awaitListening());
        client.tell("flood");

        int accepted = Integer.parseInt(client.await("^flooded with (\\d+)").group(1));
        // The receiver's window holds 4 MiB, and so does the sending half of a budget that fits the sender's JVM.
        assertTrue(accepted > 0 && accepted <= 8 * 16, "accepted " + accepted);

        server.tell("resume");
        client.tell("exit");
        assertEquals(
                "accepted closed", server.await("^accepted (closed|failed).*").group());
        assertEquals(accepted, server.count("^received"));
    }

    @Test
    void messagesOfSendersThatCloseAtOnceReachALateReader() {
        Child server = start(witness(), "listen " + LOOPBACK + " late");
        List<Child> senders = List.of(start(witness()), start(witness()));
        for (Child sender : senders) {
            sender.tell("drop " + server.awaitListening() + " 25");
            sender.tell("exit");
        }
        senders.forEach(sender -> sender.awaitExit().expectStatus(0));

        server.await("^accepted closed", 50);
        assertEquals(50, server.count("^received \\d+ of 16 bytes"));
    }
}
