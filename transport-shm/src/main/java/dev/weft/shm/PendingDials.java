package dev.weft.shm;

import dev.weft.linux.Errno;
import dev.weft.spi.PortContext;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.slf4j.LoggerFactory;

/**
 * Refuses the dials whose listener goes before it has answered. Nothing announces that, and it is the usual case after
 * a kill: a dying process closes a link, which makes the peer dial, a moment before it gives up its {@link Claim}.
 */
final class PendingDials {
    private static final long CHECK_NANOS = 10_000_000;

    private final Path directory;
    private final PortContext context;
    private final Set<Dial> dials = new LinkedHashSet<>();
    private long checkAt;

    PendingDials(Path directory, PortContext context) {
        this.directory = directory;
        this.context = context;
    }

    void add(Dial dial) {
        if (dials.isEmpty()) {
            checkAt = context.nanoTime() + CHECK_NANOS;
        }
        dials.add(dial);
    }

    void remove(Dial dial) {
        dials.remove(dial);
    }

    long nanosUntilCheck() {
        return dials.isEmpty() ? Long.MAX_VALUE : Math.max(0, checkAt - context.nanoTime());
    }

    /** Checks the listeners if that is due, and returns how many dials had lost theirs. */
    int poll() {
        if (nanosUntilCheck() > 0) {
            return 0;
        }
        checkAt = context.nanoTime() + CHECK_NANOS;
        Map<Long, Boolean> goneById = new HashMap<>();
        List<Dial> orphans = dials.stream()
                .filter(dial -> goneById.computeIfAbsent(dial.listenerId(), this::isGone))
                .toList();
        orphans.forEach(Dial::onListenerGone);
        return orphans.size();
    }

    private boolean isGone(long listenerId) {
        try {
            return !Claim.isTaken(directory, listenerId);
        } catch (Errno e) {
            LoggerFactory.getLogger(PendingDials.class).debug("Cannot tell whether a listener is still there", e);
            return false;
        }
    }
}
