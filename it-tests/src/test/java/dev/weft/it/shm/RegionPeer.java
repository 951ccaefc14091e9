package dev.weft.it.shm;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.weft.Access;
import dev.weft.Block;
import dev.weft.Connection;
import dev.weft.Node;
import dev.weft.Region;
import dev.weft.Weft;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;

/** Without arguments, owns a region and obeys its input. With the owner's address, puts ones and twos into it by turns. */
public final class RegionPeer {
    private static final int SIZE = 256 * 1024;

    private RegionPeer() {}

    public static void main(String[] arguments) throws IOException {
        try (Node node = Weft.builder()
                .set("transports", "shm")
                .set("path-timeout", "30s")
                .set("connect-timeout", "60s")
                .open()) {
            if (arguments.length == 0) {
                own(node);
            } else {
                write(node, arguments[0]);
            }
        }
    }

    private static void own(Node node) throws IOException {
        CompletableFuture<Connection> accepted = new CompletableFuture<>();
        System.out.println("listening "
                + node.listen("shm:///", (from, message) -> accepted.complete(from))
                        .peer());
        Connection connection = accepted.join();
        Block block = node.allocate(SIZE);
        ByteBuffer bytes = block.slice(0, SIZE);
        Region region = connection.share(block, Access.READ_WRITE);
        connection.send(ByteBuffer.allocate(Long.BYTES).putLong(0, region.key()));
        CompletableFuture<Boolean> wasWhole = new CompletableFuture<>();
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        for (String line; (line = input.readLine()) != null; ) {
            switch (line) {
                case "look" -> System.out.println("looks " + (isWhole(bytes) ? "whole " + bytes.get(0) : "torn"));
                case "close" -> {
                    region.close().thenRun(() -> {
                        wasWhole.complete(isWhole(bytes));
                        bytes.put(0, new byte[SIZE]);
                        System.out.println("closed " + (wasWhole.join() ? "whole" : "torn"));
                    });
                }
                case "leave" -> {
                    connection.abort("the test says so");
                    node.close();
                    System.out.println("left, and the region is " + (wasWhole.isDone() ? "closed" : "in use"));
                }
                default -> throw new IllegalArgumentException(line);
            }
        }
    }

    private static boolean isWhole(ByteBuffer bytes) {
        return bytes.equals(filled(bytes.get(0)));
    }

    private static ByteBuffer filled(int value) {
        byte[] bytes = new byte[SIZE];
        Arrays.fill(bytes, (byte) value);
        return ByteBuffer.allocateDirect(SIZE).put(0, bytes);
    }

    private static void write(Node node, String owner) throws IOException {
        CompletableFuture<Long> key = new CompletableFuture<>();
        Connection connection = node.connect(owner, (from, message) -> key.complete(message.getLong(0)))
                .join();
        connection.send(ByteBuffer.allocate(1));
        ByteBuffer[] values = {filled(1), filled(2)};
        ByteBuffer back = filled(0);
        connection.put(key.join(), 0, values[0]).join();
        connection.get(key.join(), 0, back).join();
        boolean isMapped = Files.readString(Path.of("/proc/self/maps")).contains("memfd:weft-");
        System.out.println((back.equals(values[0]) ? "writing" : "wrong") + (isMapped ? " mapped" : " by frames"));
        CompletableFuture<Throwable> failure = new CompletableFuture<>();
        // Several at a time, so that the worker spends most of its time inside a copy.
        for (int i = 0; i < 4; i++) {
            keepPutting(connection, key.join(), values[i % 2], failure);
        }
        System.out.println("stopped by " + failure.join());
    }

    private static void keepPutting(Connection to, long key, ByteBuffer value, CompletableFuture<Throwable> failure) {
        to.put(key, 0, value).whenComplete((done, cause) -> {
            if (cause == null) {
                keepPutting(to, key, value, failure);
            } else {
                failure.complete(cause);
            }
        });
    }
}
