package dev.weft.it.load;

import dev.weft.Connection;
import dev.weft.Weft;
import dev.weft.it.harness.Wait;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;

/**
 * Sends copies to all its connections in turn, from one thread that is no worker. It says when that thread is held up,
 * and in the end by how much its live memory grew. The arguments are the peer and the {@link Traffic}.
 */
final class Broadcaster {
    private static final Duration STANDSTILL = Duration.ofMillis(400);

    private Broadcaster() {}

    public static void main(String[] args) {
        Program.run(() -> {
            Traffic traffic = Traffic.parse(args[1]);
            ByteBuffer source = traffic.source();
            List<Connection> connections = Program.connect(Weft.open(), args[0], traffic.senders());
            long before = PeakMemory.live();
            PeakMemory peak = new PeakMemory();

            Queue<CompletableFuture<Void>> accepted = new ConcurrentLinkedQueue<>();
            CompletableFuture<Void> sending = CompletableFuture.runAsync(() -> {
                for (int round = 0; round < traffic.each(); round++) {
                    for (int i = 0; i < connections.size(); i++) {
                        accepted.add(connections.get(i).send(traffic.message(source, i * traffic.each() + round)));
                    }
                }
            });
            int count;
            do {
                count = accepted.size();
                Wait.sleep(STANDSTILL);
            } while (count == 0 ? !sending.isDone() : count != accepted.size());
            peak.sample();
            System.out.println("stands still after " + count);

            sending.join();
            accepted.forEach(CompletableFuture::join);
            System.out.println("sent; growth " + (peak.sample() - before));
            Program.awaitCue();
        });
    }
}
