package dev.weft.behaviour;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.weft.Access;
import dev.weft.Connection;
import dev.weft.Payload;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Keeps numbered payloads under way on a connection, and checks each. Lent buffers are overwritten as soon as they return. */
final class Bulk {
    enum Kind {
        MESSAGES,
        CALLS,
        GETS,
        PUTS
    }

    private static final int LARGEST = 1 << 20;
    private static final int PATTERNS = 4096;
    private static final ByteBuffer NOISE =
            ByteBuffer.allocateDirect(LARGEST + PATTERNS).put(0, World.message(LARGEST + PATTERNS));
    private static final byte[] ZEROS = new byte[LARGEST];

    final List<String> faults = new ArrayList<>();
    /** How many have completed at the sending end. */
    int completed;

    private final Connection from;
    private final Kind kind;
    private final int size;
    private int started;
    private int handled;
    private boolean isStopping;

    /** Starts {@code depth} at a time; {@code atOwner} is the handler of the other end. */
    Bulk(Connection from, Connection owner, Recorder atOwner, Kind kind, int size, int depth) {
        this.from = from;
        this.kind = kind;
        this.size = size;
        if (kind == Kind.MESSAGES) {
            atOwner.alsoOnMessage = (connection, message) -> {
                check("message", handled++, ByteBuffer.wrap(atOwner.messages.remove(0)));
            };
        } else if (kind == Kind.CALLS) {
            atOwner.onCall = (request, call) -> {
                handled++;
                call.reply(request);
            };
        }
        for (int i = 0; i < depth; i++) {
            ByteBuffer shared = kind == Kind.GETS ? NOISE : ByteBuffer.allocateDirect(size);
            next(
                    ByteBuffer.allocateDirect(size),
                    shared,
                    owner.share(shared, Access.READ_WRITE).key());
        }
    }

    long bytes() {
        return (long) completed * size;
    }

    /** Lets what is under way complete, and checks that all happened once. */
    void finish(World world) {
        isStopping = true;
        world.until(() -> !faults.isEmpty() || (completed == started && (kind != Kind.MESSAGES || handled >= started)));
        assertEquals(List.of(), faults);
        assertEquals(kind == Kind.MESSAGES || kind == Kind.CALLS ? started : 0, handled);
    }

    private void next(ByteBuffer own, ByteBuffer shared, long key) {
        int number = started++;
        if (kind != Kind.GETS) {
            own.put(0, NOISE, number % PATTERNS, size);
        }
        CompletableFuture<?> done = switch (kind) {
            case MESSAGES -> from.sendBorrowed(own);
            case CALLS -> from.call(own, Duration.ofSeconds(60)).thenAccept(reply -> checkReply(number, reply));
            case GETS -> from.get(key, number % PATTERNS, own).thenRun(() -> check("get", number, own));
            case PUTS -> from.put(key, 0, own).thenRun(() -> check("put", number, shared));
        };
        done.whenComplete((result, failure) -> {
            completed++;
            own.put(0, ZEROS, 0, size);
            if (failure != null) {
                faults.add(failure.toString());
            } else if (!isStopping) {
                next(own, shared, key);
            }
        });
    }

    private void checkReply(int number, Payload reply) {
        try (reply) {
            check("reply", number, ByteBuffer.wrap(reply.toByteArray()));
        }
    }

    private void check(String what, int number, ByteBuffer bytes) {
        if (!bytes.equals(NOISE.slice(number % PATTERNS, size))) {
            faults.add(what + " " + number + " has other bytes");
        }
    }
}
