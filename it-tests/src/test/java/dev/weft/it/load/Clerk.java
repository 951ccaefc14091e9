package dev.weft.it.load;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.weft.Block;
import dev.weft.Connection;
import dev.weft.Node;
import dev.weft.NodeBuilder;
import dev.weft.Payload;
import dev.weft.Weft;
import dev.weft.it.harness.Wait;
import dev.weft.shm.ShmProvider;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.stream.Stream;

/**
 * Adds, calls, puts and sends to the {@link Ledger} of its first argument, until its connection has failed over as often as the
 * second says. It ends with 0 if each happened once. On shm it breaks its own links.
 */
public final class Clerk {
    private final Connection ledger;
    private final long failovers;
    private final long key;

    private Clerk(Connection ledger, long failovers) {
        this.ledger = ledger;
        this.failovers = failovers;
        this.key = ask(Ledger.KEY, 0);
    }

    public static void main(String[] arguments) {
        Program.run(() -> {
            NodeBuilder builder = Weft.builder();
            if (System.getProperty("weft.transports").equals("shm")) {
                builder.discovery(false).provider(BreakingLinks.around(new ShmProvider()));
            }
            try (Node node = builder.open()) {
                Connection ledger =
                        node.connect(arguments[0], (from, message) -> {}).join();
                Clerk clerk = new Clerk(ledger, Long.parseLong(arguments[1]));
                Executor threads = Executors.newCachedThreadPool();
                CompletableFuture<Long> adds = CompletableFuture.supplyAsync(clerk::add, threads);
                CompletableFuture<Integer> calls = CompletableFuture.supplyAsync(clerk::call, threads);
                CompletableFuture<Void> sends = CompletableFuture.runAsync(() -> clerk.lend(node), threads);
                int puts = clerk.put();
                sends.join();
                System.out.println(adds.join() + " adds, " + calls.join() + " calls and " + puts + " puts across "
                        + ledger.counters().failovers() + " failovers");
            }
        });
    }

    private boolean goesOn() {
        return ledger.counters().failovers() < failovers;
    }

    private long add() {
        long count = 0;
        while (goesOn()) {
            for (CompletableFuture<Long> add :
                    Stream.generate(() -> ledger.fetchAdd(key, 0, 1)).limit(8).toList()) {
                assertEquals(count++, add.join(), "the value before an add");
            }
        }
        assertEquals(count, ledger.fetchAdd(key, 0, 0).join(), "the sum of the adds");
        return count;
    }

    private int call() {
        SplittableRandom random = new SplittableRandom(1);
        int count = 0;
        while (goesOn()) {
            Map<CompletableFuture<Payload>, byte[]> calls = new HashMap<>();
            for (int i = 0; i < 4; i++) {
                byte[] request = new byte[8 + random.nextInt(i == 0 ? 100_000 : 200)];
                random.nextBytes(request);
                ByteBuffer.wrap(request).putInt(Ledger.ECHO).putInt(count++);
                calls.put(ledger.call(request, Wait.PATIENCE), request);
            }
            calls.forEach((call, request) -> {
                try (Payload reply = call.join()) {
                    assertArrayEquals(request, reply.toByteArray());
                }
            });
        }
        assertEquals(count, ask(Ledger.COUNT, 0), "the calls that were handled");
        return count;
    }

    /** On shm the owner reads these from the block itself, which is rewritten as soon as it comes back. */
    private void lend(Node node) {
        try (Block block = node.allocate(Ledger.PAGE)) {
            for (int count = 0; goesOn(); count++) {
                ledger.sendBorrowed(block.slice(0, Ledger.PAGE)
                                .put(Ledger.bytesOf(count))
                                .flip())
                        .join();
            }
        }
    }

    /** The owner clears a page after each put, and it must stay so while the other pages have their turns. */
    private int put() {
        ByteBuffer seen = ByteBuffer.allocateDirect(Ledger.PAGE);
        int count = 0;
        for (; goesOn(); count++) {
            long offset = Ledger.offsetOf(count % Ledger.PAGES);
            ledger.get(key, offset, seen.put(0, Ledger.bytesOf(count), 0, Ledger.PAGE))
                    .join();
            assertEquals(ByteBuffer.allocate(Ledger.PAGE), seen, "a page that the owner had cleared");
            ledger.put(key, offset, Ledger.bytesOf(count)).join();
            ask(Ledger.CHECK_AND_CLEAR, count);
        }
        return count;
    }

    private long ask(int what, int number) {
        ByteBuffer request = ByteBuffer.allocate(8).putInt(what).putInt(number).flip();
        try (Payload reply = ledger.call(request, Wait.PATIENCE).join()) {
            return reply.getLong(0);
        }
    }
}
