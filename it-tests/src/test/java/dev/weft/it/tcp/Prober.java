package dev.weft.it.tcp;

import dev.weft.ConnectionPath;
import dev.weft.Node;
import dev.weft.NodeBuilder;
import dev.weft.Weft;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.stream.Collectors;

/**
 * Opens a new node for each line of its input, {@code ORDER PEER KEY=VALUE...}, and answers in one line. So one process
 * can meet many arrangements of its host.
 */
public final class Prober {
    private Prober() {}

    public static void main(String[] arguments) throws IOException {
        BufferedReader orders = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        Node node = null;
        for (String line; (line = orders.readLine()) != null; ) {
            String[] words = line.split(" ", -1);
            if (node != null) {
                node.close();
            }
            // The last node's links have often been deleted by the time that it closes.
            NodeBuilder builder = Weft.builder().set("transports", "tcp").set("close-timeout", "50ms");
            Arrays.stream(words).skip(2).map(word -> word.split("=", 2)).forEach(pair -> builder.set(pair[0], pair[1]));
            try {
                node = builder.open();
                System.out.println("answer: " + obey(node, words[0], words[1]));
            } catch (RuntimeException e) {
                System.out.println("answer: failed: " + e.toString().replace('\n', ' '));
            }
        }
    }

    private static String obey(Node node, String order, String peer) {
        return switch (order) {
            case "listen" -> node.listen(peer, (from, message) -> {}).address().toString();
            case "connect" -> {
                ConnectionPath path =
                        node.connect(peer, (from, message) -> {}).join().path();
                yield path.localDevice() + " " + withoutPort(path.localAddress()) + " -> "
                        + withoutPort(path.remoteAddress());
            }
            case "reach" ->
                node.reach(peer).join().stream()
                        .filter(path -> path.code().isEmpty())
                        .map(path -> path.local() + " -> " + withoutPort(path.remote()))
                        .collect(Collectors.joining(", "));
            default -> throw new IllegalArgumentException(order);
        };
    }

    private static String withoutPort(String address) {
        return address.substring(0, address.lastIndexOf(':'));
    }
}
