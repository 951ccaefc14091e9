package dev.weft.spark.shuffle;

import dev.weft.Node;
import dev.weft.Worker;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * The half of a node's workers that serves, or the half that fetches. Executors do both at the same moment, and on one
 * worker each step of a fetch would wait behind the bytes of the other direction. Any thread.
 */
final class Workers {
    private final List<Worker> half;
    private final AtomicInteger turn = new AtomicInteger();

    private Workers(List<Worker> half) {
        this.half = half;
    }

    static Workers serving(Node node) {
        List<Worker> all = node.workers();
        return new Workers(all.subList(0, Math.max(1, all.size() / 2)));
    }

    static Workers fetching(Node node) {
        List<Worker> all = node.workers();
        return new Workers(all.subList(all.size() / 2, all.size()));
    }

    Worker next() {
        return half.get(Math.floorMod(turn.getAndIncrement(), half.size()));
    }
}
