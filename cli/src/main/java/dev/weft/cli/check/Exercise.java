package dev.weft.cli.check;

import dev.weft.Connection;
import dev.weft.ErrorCode;
import dev.weft.Message;
import dev.weft.MessageHandler;
import dev.weft.WeftException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Optional;
import java.util.Queue;
import java.util.SplittableRandom;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The traffic of one check, and the handler of its connection. One thread drives it and does the waiting, so that a
 * worker that hangs in a driver shows as a stall.
 */
final class Exercise implements MessageHandler {
    private static final long TICK_NANOS = TimeUnit.MILLISECONDS.toNanos(100);
    /** There and back at 10 Mb/s. */
    private static final long SLOWEST_NANOS_PER_BYTE = 1_600;

    private static final int BURST_MESSAGES = 512;
    private static final int BURST_BYTES = 2 << 20;

    /** An answer's size, or what was wrong. */
    private record Arrival(int size, @Nullable Fault fault) {}

    private final BlockingQueue<Arrival> arrivals = new LinkedBlockingQueue<>();
    private final Queue<Integer> awaited = new ArrayDeque<>();
    private final Duration patience;
    private long sent;
    private long answered;
    private long bytes;
    private int largestPassed = -1;

    // The worker's own; the greeting comes before message 0.
    private long nextAnswer = -1;

    Exercise(Duration patience) {
        this.patience = patience;
    }

    /** Returns how many requests have had a correct answer. */
    long messages() {
        return answered;
    }

    /** Returns the bytes of those requests and their answers. */
    long bytes() {
        return bytes;
    }

    /** Passes every edge however long that takes, and fills the rest of {@code duration} with more sizes. */
    void run(Connection connection, Sizes sizes, Duration duration) throws Fault, InterruptedException {
        long start = System.nanoTime();
        ByteBuffer greeting = Script.REQUESTS.greeting();
        connection.send(greeting);
        await(connection, greeting.remaining(), 0);
        // One at a time, so that each message is a frame of its own, and the first to fail is the smallest.
        for (int size : sizes.edges()) {
            send(connection, size);
            awaitAll(connection, size);
        }
        int[] approaches = sizes.approaches();
        long half = (duration.toNanos() + System.nanoTime() - start) / 2;
        for (int i = 0; i < approaches.length && System.nanoTime() - start < half; i++) {
            send(connection, approaches[i]);
            awaitAll(connection, approaches[i]);
        }
        SplittableRandom random = new SplittableRandom(0);
        do {
            burst(connection, approaches, random);
        } while (System.nanoTime() - start < duration.toNanos());
    }

    /** Fills queues and wraps rings. Some bursts hold only small messages, since large ones use up the bytes. */
    private void burst(Connection connection, int[] sizes, SplittableRandom random) throws Fault, InterruptedException {
        int choices = 1 + random.nextInt(sizes.length);
        int total = 0;
        while (awaited.size() < BURST_MESSAGES && total < BURST_BYTES) {
            int size = sizes[random.nextInt(choices)];
            send(connection, size);
            total += size;
        }
        awaitAll(connection, total);
    }

    private void send(Connection connection, int size) {
        ByteBuffer request = Script.REQUESTS.message(sent, size);
        if (sent++ % 2 == 0) {
            connection.send(request);
        } else {
            connection.sendBorrowed(request);
        }
        awaited.add(size);
    }

    private void awaitAll(Connection connection, int bytesUnderWay) throws Fault, InterruptedException {
        for (Integer size; (size = awaited.poll()) != null; ) {
            await(connection, size, bytesUnderWay);
            answered++;
            bytes += 2L * size;
            largestPassed = Math.max(largestPassed, size);
        }
    }

    private void await(Connection connection, int size, int bytesUnderWay) throws Fault, InterruptedException {
        long allowed = patience.toNanos() + bytesUnderWay * SLOWEST_NANOS_PER_BYTE;
        Arrival arrival;
        // Counted in ticks, because a pause of this process is no stall of the link.
        for (long waited = 0; (arrival = arrivals.poll(TICK_NANOS, TimeUnit.NANOSECONDS)) == null; ) {
            waited += TICK_NANOS;
            if (waited >= allowed) {
                throw Fault.stalled(size, largestPassed, waited);
            }
        }
        if (arrival.fault() != null) {
            throw arrival.fault();
        }
        if (arrival.size() != size) {
            throw Fault.damaged("it had " + arrival.size() + " bytes instead of " + size);
        }
        // A session hides a broken link from its application, which is what this test must not do.
        if (connection.counters().failovers() > 0) {
            throw Fault.unsteady(size);
        }
    }

    @Override
    public void onMessage(Connection from, Message answer) {
        arrivals.add(new Arrival(answer.size(), judge(nextAnswer++, answer).orElse(null)));
    }

    private static Optional<Fault> judge(long number, Message answer) {
        if (number >= 0) {
            return answer.size() > Script.LARGEST
                    ? Optional.empty() // Its size gives it away.
                    : Script.ANSWERS.damage(number, answer).map(Fault::damaged);
        }
        if (Script.REQUESTS.isGreeting(answer)) {
            return Optional.of(Fault.notServed());
        }
        return Script.ANSWERS.isGreeting(answer)
                ? Optional.empty()
                : Optional.of(Fault.damaged("its greeting is not that of 'weft serve'"));
    }

    @Override
    public void onEndOfInput(Connection connection) {
        connection.close();
    }

    @Override
    public void onClose(Connection connection, @Nullable WeftException failure) {
        WeftException cause = failure != null ? failure : new WeftException(ErrorCode.CLOSED, "the peer closed it");
        arrivals.add(new Arrival(0, Fault.of(cause)));
    }
}
