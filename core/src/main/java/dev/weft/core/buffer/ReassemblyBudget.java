package dev.weft.core.buffer;

import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.Set;

/**
 * Lets the large incoming messages of a node take turns. A message gets room for its whole length or none, so partial
 * messages cannot block each other. Any thread.
 */
public final class ReassemblyBudget {
    private final Set<Claim> waiting = new LinkedHashSet<>();
    private final long limit;
    private long granted;

    public ReassemblyBudget(long limit) {
        this.limit = limit;
    }

    /** Joins the queue. {@code onGranted} runs under a lock, on any thread, so it should only hand over to a worker. */
    public synchronized Claim claim(long bytes, Runnable onGranted) {
        Claim claim = new Claim(bytes, onGranted);
        waiting.add(claim);
        grantInTurn();
        return claim;
    }

    /** Gives back a claim, whether it was granted or still waits. */
    public synchronized void release(Claim claim) {
        if (!waiting.remove(claim)) {
            granted -= claim.bytes;
        }
        grantInTurn();
    }

    private void grantInTurn() {
        for (Iterator<Claim> queue = waiting.iterator(); queue.hasNext(); ) {
            Claim claim = queue.next();
            if (granted > 0 && granted + claim.bytes > limit) {
                return;
            }
            queue.remove();
            granted += claim.bytes;
            claim.granted = true;
            claim.onGranted.run();
        }
    }

    /** One message's place in the queue. */
    public static final class Claim {
        private final long bytes;
        private final Runnable onGranted;
        private volatile boolean granted;

        private Claim(long bytes, Runnable onGranted) {
            this.bytes = bytes;
            this.onGranted = onGranted;
        }

        public boolean isGranted() {
            return granted;
        }
    }
}
