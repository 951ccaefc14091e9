package dev.weft.it.load;

import dev.weft.Connection;
import dev.weft.Weft;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/**
 * Receives and checks the {@link Traffic} of its first argument. With {@code paused} it reads only after a cue. With
 * {@code sampled} it prints its peak of live memory, and otherwise, since sampling collects garbage, its resident peak.
 */
final class Sink {
    private Sink() {}

    public static void main(String[] args) {
        Program.run(() -> {
            boolean startsPaused = List.of(args).contains("paused");
            PeakMemory live = List.of(args).contains("sampled") ? new PeakMemory() : null;
            Queue<Connection> paused = new ConcurrentLinkedQueue<>();
            Arrivals arrivals = new Arrivals(Traffic.parse(args[0])) {
                @Override
                public void onOpen(Connection connection) {
                    if (startsPaused) {
                        connection.pause();
                        paused.add(connection);
                    }
                }
            };
            System.out.println("listening " + Program.listen(Weft.open(), arrivals));
            if (startsPaused) {
                Program.awaitCue();
                paused.forEach(Connection::resume);
            }
            arrivals.all.join();
            System.out.println("all arrived; peak " + (live == null ? PeakMemory.resident() : live.sample()));
            Program.awaitCue();
        });
    }
}
