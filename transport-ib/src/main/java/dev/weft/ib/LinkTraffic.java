package dev.weft.ib;

import dev.weft.verbs.QueuePair;
import java.io.IOException;
import java.util.function.Consumer;

/**
 * What a connected queue pair carries: the stream in each direction, and each end's accesses to the other's memory. It knows in
 * which order the adapter must let go of them. Its {@link IbLink} decides when.
 */
final class LinkTraffic {
    final SendWindow window;
    final ReceiveWindow receives;
    final Exposures exposures;
    final Accesses accesses;
    private final QueuePair pair;
    private final LinkMemory memory;

    /**
     * @param index the link's place in the {@link LinkTable}
     * @param reads how many reads may be under way
     * @param onWork runs when {@link #addRequests} has something new
     */
    LinkTraffic(
            Adapter adapter,
            QueuePair pair,
            int depth,
            int index,
            int reads,
            Credits credits,
            Runnable onWork,
            Consumer<IOException> onFailure)
            throws IOException {
        this.pair = pair;
        memory = new LinkMemory(adapter, depth);
        window = new SendWindow(adapter, pair, memory, depth, index, credits);
        receives = new ReceiveWindow(adapter, pair, memory, depth, index);
        exposures = new Exposures(adapter, window, onWork, onFailure);
        accesses = new Accesses(adapter, window, depth / 2, reads, onWork);
    }

    /** Queues the credits, binds, reads and writes that are due, and returns whether some lack room. */
    boolean addRequests() {
        boolean someWait = window.addFlowControl();
        someWait |= exposures.addRequests();
        someWait |= accesses.addRequests();
        return someWait;
    }

    /** Closes the windows if that alone takes the application's memory from the adapter, and returns whether it did. */
    boolean canLinger() {
        return !accesses.isUnderWay() && !exposures.isBinding() && exposures.closeWindows();
    }

    /** Gives the application its memory back, after {@link #canLinger}. */
    void linger() {
        accesses.stop();
        exposures.discard();
    }

    /** A stopped pair may still finish a packet. Only its destruction, which must follow its windows', waits for that. */
    void fence() {
        accesses.stop();
        if (accesses.isUnderWay() || !exposures.isEmpty()) {
            exposures.closeWindows();
            Teardown.close(pair);
            exposures.discard();
        }
    }

    /** Gives the buffers back, unless the pair could not be destroyed and may yet use them. */
    void release() {
        if (!pair.isOpen()) {
            window.releaseAll();
            accesses.releaseAll();
            receives.releaseAll();
            memory.close();
        }
    }
}
