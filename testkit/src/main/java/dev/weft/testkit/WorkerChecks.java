package dev.weft.testkit;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** A transport works however its workers wait, and however many there are. */
interface WorkerChecks {
    @Test
    default void worksWithAdaptiveProgress(Rig rig) {
        exchange(rig.set("progress", "adaptive"), 200);
    }

    @Test
    default void worksWithSleepingWorkers(Rig rig) {
        exchange(rig.set("progress", "sleep"), 500);
    }

    @Test
    default void worksWithSpinningWorkers(Rig rig) {
        // Few rounds: where the two workers share a core, each one costs a time slice.
        exchange(rig.set("progress", "spin"), 10);
    }

    @Test
    default void worksWhenTheApplicationPolls(Rig rig) {
        exchange(rig.set("progress", "manual"), 200);
    }

    private static void exchange(Rig rig, int rounds) {
        Rig.Pair pair = rig.connect();
        pair.dialler().send(0, rig.largestMessage() / 6);
        pair.acceptor().expect(0, rig.largestMessage() / 6);
        pair.acceptor().echo();
        for (int round = Math.min(rounds, rig.messageCount()); round > 0; round--) {
            pair.dialler().send(round, 64);
            pair.dialler().expect(round, 64);
        }
    }

    @Test
    default void connectionsOfOneWorkerStayApart(Rig rig) {
        interleave(rig, 6);
    }

    @Test
    default void connectionsSpreadOverWorkers(Rig rig) {
        List<Rig.Pair> pairs = interleave(rig.set("workers", "2"), 4);
        assertEquals(2, workersOf(pairs.stream().map(Rig.Pair::dialler)), "dialling workers in use");
        assertEquals(2, workersOf(pairs.stream().map(Rig.Pair::acceptor)), "listening workers in use");
    }

    private static long workersOf(Stream<End> ends) {
        return ends.map(end -> end.connection().worker()).distinct().count();
    }

    private static List<Rig.Pair> interleave(Rig rig, int connections) {
        List<Rig.Pair> pairs = Stream.generate(rig::connect).limit(connections).toList();
        int count = Math.max(connections, rig.messageCount() / 10);
        for (int number = 0; number < count; number++) {
            pairs.get(number % connections).dialler().send(number, 3_000);
            pairs.get(number % connections).acceptor().send(number, 700);
        }
        for (int number = 0; number < count; number++) {
            pairs.get(number % connections).acceptor().expect(number, 3_000);
            pairs.get(number % connections).dialler().expect(number, 700);
        }
        return pairs;
    }
}
