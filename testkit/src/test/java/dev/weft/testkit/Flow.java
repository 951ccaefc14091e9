package dev.weft.testkit;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.Connection;
import dev.weft.Message;
import dev.weft.SendResult;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.SplittableRandom;

/** Numbered messages of random sizes, from a sender that respects back-pressure to a receiver that checks each. */
final class Flow {
    private final int id;
    private final int[] sizes;
    private final SplittableRandom random;
    private int sent;
    private int received;

    Flow(int id, int largest, SplittableRandom random) {
        this.id = id;
        this.random = random;
        this.sizes = new int[random.nextInt(1, 24)];
        int scale = random.nextBoolean() ? largest : 40_000;
        Arrays.setAll(sizes, i -> Integer.BYTES + random.nextInt(Math.max(1, scale >> (2 * random.nextInt(5)))));
    }

    static int idOf(Message message) {
        return message.getInt(0);
    }

    boolean isDone() {
        return received == sizes.length;
    }

    int nextSize() {
        return sizes[received];
    }

    /** Sends until it is refused. Only {@code onWritable} calls it again, so a missing one shows as a hang. */
    void sendOn(Connection connection) {
        for (; sent < sizes.length; sent++) {
            int way = random.nextInt(4);
            if (way < 2 && !connection.isWritable()) {
                return;
            }
            ByteBuffer message = ByteBuffer.wrap(bytes(sent));
            if (way == 0) {
                connection.send(message);
            } else if (way == 1) {
                connection.sendBorrowed(message).whenComplete((done, failed) -> Arrays.fill(message.array(), (byte) 0));
            } else if ((way == 2 ? connection.trySend(message) : connection.offer(message)) != SendResult.SENT) {
                return;
            }
        }
    }

    void take(Message message) {
        assertTrue(received < sent, () -> this + " got a message too many");
        assertEquals(sizes[received], message.size(), this::toString);
        assertTrue(Arrays.equals(bytes(received), message.toByteArray()), () -> this + " got wrong bytes");
        received++;
    }

    private byte[] bytes(int number) {
        return ByteBuffer.wrap(End.message(id << 8 | number, sizes[number]))
                .putInt(id)
                .array();
    }

    @Override
    public String toString() {
        return "flow " + id + " (" + received + " received, " + sent + " sent of " + sizes.length + ")";
    }
}
