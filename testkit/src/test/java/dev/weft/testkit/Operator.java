package dev.weft.testkit;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.Access;
import dev.weft.Call;
import dev.weft.Connection;
import dev.weft.ErrorCode;
import dev.weft.Message;
import dev.weft.MessageHandler;
import dev.weft.Payload;
import dev.weft.Region;
import dev.weft.SendResult;
import dev.weft.WeftException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.BitSet;
import java.util.SplittableRandom;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** One end of a simulated connection, which makes random calls and remote accesses, and checks what comes of them. */
final class Operator implements MessageHandler {
    private static final int MOST_OPEN = 48;
    private static final int PAGES = 2;
    /** A request starts with its number and the size of its reply. */
    private static final int HEAD = 2 * Integer.BYTES;

    private final SplittableRandom random;
    private final int largest;
    private final ByteBuffer counter = ByteBuffer.allocateDirect(Long.BYTES);
    private final Page[] pages = new Page[PAGES];
    private final BitSet handled = new BitSet();
    private final BitSet unhandled = new BitSet();
    private final BitSet valuesBefore = new BitSet();
    private Operator peer;
    private long counterKey;
    private int calls;
    private int open;
    private int messagesSent;
    private int messagesReceived;
    private long answers;
    private boolean isClosing;
    private Throwable failure;
    Connection connection;
    boolean isClosed;

    /** Memory that the peer uses for one get or put at a time. */
    private static final class Page {
        ByteBuffer memory;
        /** What it must hold whenever no put is under way. */
        ByteBuffer expected;

        Region region;
        boolean isBusy;
        boolean isRevoked;
    }

    Operator(SplittableRandom random, int largest) {
        this.random = random;
        this.largest = largest;
    }

    void meet(Operator other) {
        peer = other;
        counterKey = connection.share(counter, Access.READ_WRITE).key();
        for (int i = 0; i < PAGES; i++) {
            Page page = new Page();
            page.memory = ByteBuffer.allocateDirect(largest);
            page.expected = ByteBuffer.allocate(largest);
            page.region = connection.share(page.memory, Access.READ_WRITE);
            pages[i] = page;
        }
    }

    void act() {
        if (open >= MOST_OPEN) {
            return;
        }
        switch (random.nextInt(24)) {
            case 0 -> nap();
            case 1 -> revoke(pages[random.nextInt(PAGES)]);
            case 2, 3 -> send();
            case 4, 5, 6, 7 -> put(peer.pages[random.nextInt(PAGES)]);
            case 8, 9, 10 -> get(peer.pages[random.nextInt(PAGES)]);
            case 11, 12, 13, 14, 15 -> add();
            default -> call();
        }
    }

    boolean isIdle() {
        return open == 0;
    }

    void close() {
        isClosing = true;
        connection.close();
    }

    void check() {
        if (failure != null) {
            throw new AssertionError(failure.toString(), failure);
        }
    }

    void checkAtEnd() {
        check();
        assertEquals(0, open, "futures left open");
        assertEquals(valuesBefore.cardinality(), peer.counter.getLong(0), "the sum of the adds");
        assertEquals(valuesBefore.cardinality(), valuesBefore.length(), "the values that the adds saw");
        assertFalse(unhandled.intersects(peer.handled), "a call that was refused has been handled");
        assertEquals(messagesSent, peer.messagesReceived, "messages delivered");
        for (Page page : pages) {
            assertEquals(page.expected, page.memory, "a page at the end");
            assertTrue(page.region.close().isDone(), "a region has outlived its connection");
        }
    }

    private void nap() {
        connection.pause();
        later(connection::resume);
    }

    private void send() {
        // With replies near the size of the budget, a message ahead of them slows two overdrawn nodes to a trickle.
        if (largest < 100_000
                && connection.offer(ByteBuffer.wrap(End.message(messagesSent, size()))) == SendResult.SENT) {
            messagesSent++;
        }
    }

    CompletableFuture<Long> add() {
        CompletableFuture<Long> add = connection.fetchAdd(peer.counterKey, 0, 1);
        watch(
                add,
                before -> {
                    assertFalse(valuesBefore.get(before.intValue()), "two adds saw " + before);
                    valuesBefore.set(before.intValue());
                },
                this::expectRefusal);
        return add;
    }

    private void call() {
        int number = calls++;
        int replySize = size();
        byte[] request = End.message(number, HEAD + size());
        ByteBuffer.wrap(request).putInt(number).putInt(replySize);
        int fate = random.nextInt(8);
        CompletableFuture<Payload> reply =
                connection.call(request, fate == 0 ? Duration.ofNanos(1 + delayNanos()) : Duration.ofHours(1));
        if (fate == 1) {
            later(() -> reply.cancel(false));
        }
        watch(
                reply,
                payload -> {
                    try (payload) {
                        assertTrue(peer.handled.get(number));
                        assertArrayEquals(End.message(-number, replySize), payload.toByteArray());
                    }
                },
                cause -> {
                    if (!(fate == 0 && codeOf(cause) == ErrorCode.DEADLINE_EXCEEDED)
                            && !(fate == 1 && cause instanceof CancellationException)) {
                        expectRefusal(cause);
                        unhandled.set(number);
                    }
                });
    }

    private void put(Page page) {
        if (!take(page)) {
            return;
        }
        byte[] bytes = End.message(random.nextInt(), size());
        byte[] lent = bytes.clone();
        int offset = random.nextInt(largest - bytes.length + 1);
        watch(
                connection.put(page.region.key(), offset, ByteBuffer.wrap(lent)),
                done -> {
                    Arrays.fill(lent, (byte) 0);
                    page.expected.put(offset, bytes);
                    assertEquals(page.expected, page.memory, "a page after a put");
                    // Newer bytes, which anything that is left of the put would overwrite.
                    page.expected.put(offset, lent);
                    page.memory.put(offset, lent);
                    page.isBusy = false;
                },
                cause -> {
                    if (expectDenialOrRefusal(page, cause)) {
                        page.expected.put(offset, page.memory, offset, bytes.length);
                    }
                });
    }

    private void get(Page page) {
        if (!take(page)) {
            return;
        }
        ByteBuffer into = ByteBuffer.allocate(size());
        int offset = random.nextInt(largest - into.capacity() + 1);
        byte[] fresh = End.message(random.nextInt(), into.capacity());
        page.expected.put(offset, fresh);
        page.memory.put(offset, fresh);
        watch(
                connection.get(page.region.key(), offset, into),
                done -> {
                    assertArrayEquals(fresh, into.array(), "the bytes of a get");
                    page.isBusy = false;
                },
                cause -> expectDenialOrRefusal(page, cause));
    }

    private boolean take(Page page) {
        if (page.isBusy || (page.isRevoked && !page.region.close().isDone())) {
            return false;
        }
        assertEquals(page.expected, page.memory, "a page that nothing should have touched");
        if (page.isRevoked) {
            page.region = peer.connection.share(page.memory, Access.READ_WRITE);
            page.isRevoked = false;
        }
        page.isBusy = true;
        return true;
    }

    private static void revoke(Page page) {
        page.isRevoked = true;
        page.region.close();
    }

    /** Returns whether it was denied, so that a put may have written a part. */
    private boolean expectDenialOrRefusal(Page page, Throwable cause) {
        page.isBusy = false;
        boolean isDenied = page.isRevoked && codeOf(cause) == ErrorCode.ACCESS_DENIED;
        if (!isDenied) {
            expectRefusal(cause);
        }
        return isDenied;
    }

    private void expectRefusal(Throwable cause) {
        if (codeOf(cause) != ErrorCode.QUEUE_FULL && !(isClosing && codeOf(cause) == ErrorCode.CLOSED)) {
            throw new AssertionError("an operation failed: " + cause, cause);
        }
    }

    private static ErrorCode codeOf(Throwable cause) {
        return cause instanceof WeftException known ? known.code() : null;
    }

    private <T> void watch(CompletableFuture<T> future, Consumer<T> onResult, Consumer<Throwable> onFailure) {
        open++;
        future.whenComplete((result, cause) -> noting(() -> {
            open--;
            if (cause == null) {
                answers++;
                onResult.accept(result);
            } else {
                onFailure.accept(cause);
            }
        }));
    }

    private int size() {
        return random.nextInt(
                switch (random.nextInt(6)) {
                    case 0, 1 -> largest;
                    case 2 -> 34_000;
                    default -> 200;
                });
    }

    private long delayNanos() {
        return random.nextLong(1L << random.nextInt(14, 27));
    }

    private void later(Runnable action) {
        connection.worker().schedule(() -> noting(action), Duration.ofNanos(delayNanos()));
    }

    /** Keeps a failure that a future or the worker would swallow. */
    private void noting(Runnable check) {
        try {
            check.run();
        } catch (AssertionError | RuntimeException e) {
            failure = failure == null ? e : failure;
        }
    }

    @Override
    public void onOpen(Connection opened) {
        connection = opened;
    }

    @Override
    public void onMessage(Connection from, Message message) {
        assertArrayEquals(End.message(messagesReceived++, message.size()), message.toByteArray());
    }

    @Override
    public void onCall(Connection from, Message request, Call call) {
        noting(() -> {
            int number = request.getInt(0);
            assertFalse(handled.get(number), "call " + number + " was handled twice");
            handled.set(number);
            if (random.nextInt(4) == 0) {
                Payload kept = request.retain();
                open++;
                later(() -> replyBorrowed(kept, call));
            } else {
                call.reply(replyTo(request));
            }
        });
    }

    private void replyBorrowed(Payload request, Call call) {
        try (request) {
            byte[] lent = replyTo(request);
            call.replyBorrowed(ByteBuffer.wrap(lent)).thenRun(() -> {
                Arrays.fill(lent, (byte) 0);
                open--;
            });
        }
    }

    private static byte[] replyTo(Message request) {
        int number = request.getInt(0);
        assertEquals(
                ByteBuffer.wrap(End.message(number, request.size())).position(HEAD),
                ByteBuffer.wrap(request.toByteArray()).position(HEAD),
                "the bytes of a request");
        return End.message(-number, request.getInt(Integer.BYTES));
    }

    @Override
    public void onClose(Connection closed, WeftException cause) {
        isClosed = true;
        failure = failure == null ? cause : failure;
    }

    @Override
    public String toString() {
        return open + " open after " + answers + " answers";
    }
}
