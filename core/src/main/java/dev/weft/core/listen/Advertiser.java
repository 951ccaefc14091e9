package dev.weft.core.listen;

import dev.weft.core.link.Channel;
import dev.weft.core.loop.EventLoop;
import dev.weft.core.plugin.Inventory;
import dev.weft.core.plugin.Transports;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Keeps one worker's {@link Advertisement} in step with the host. Worker's thread only, unless a method says otherwise. */
final class Advertiser {
    /** Past this many, links to addresses that no device holds cause no more readings. */
    private static final int MOST_STRANGE_DEVICES = 64;

    private final List<Runnable> waiting = new ArrayList<>();
    /** The devices that links have arrived on, but that a fresh reading did not show. */
    private final Set<String> strange = new HashSet<>();

    private final Runnable onHostChanged = this::onHostChanged;
    private final Acceptor acceptor;
    private final WorkerHandle handle;
    private final EventLoop loop;
    private final Transports transports;
    private final Offering offering;
    private volatile @Nullable Advertisement current;
    private int drafts;
    private boolean follows;

    Advertiser(Acceptor acceptor, WorkerHandle handle, Offering offering) {
        this.acceptor = acceptor;
        this.handle = handle;
        this.loop = handle.worker().loop();
        this.transports = handle.worker().node().transports();
        this.offering = offering;
    }

    /** Returns what this worker shows to diallers, once all that it needs is bound. Any thread. */
    Optional<Advertisement> current() {
        return Optional.ofNullable(current);
    }

    /** Binds for the first time, on the caller's thread and the worker's, and returns what that has settled. */
    Offering.Site bindFirst(Inventory inventory) throws IOException {
        current = finish(handle.call(() -> offering.bind(inventory)), true);
        return offering.site();
    }

    /** Follows the host from now on. The other workers of the first one's node wait for it, as they share its bindings. */
    void start(Inventory boundFrom) {
        follows = true;
        Acceptor first = acceptor.dispatcher().first();
        if (first.equals(acceptor)
                || !first.worker().node().equals(handle.worker().node())) {
            transports.subscribe(onHostChanged);
        }
        if (!transports.latest().equals(boundFrom)) {
            refresh();
        }
    }

    void stop() {
        follows = false;
        transports.unsubscribe(onHostChanged);
    }

    /** Returns whether a link that arrived on {@code device} shows that the advertisement is out of date. */
    boolean misses(String transport, String device) {
        return transport.equals(offering.scheme())
                && !current().orElseThrow().interfaces().containsKey(device)
                && !strange.contains(device)
                && strange.size() < MOST_STRANGE_DEVICES;
    }

    /** Reads the host because of a link on {@code device}, and runs {@code then} once the advertisement reflects that. */
    void catchUp(String device, Runnable then) {
        long asked = System.nanoTime();
        loop.executeBlocking(() -> {
            try {
                transports.read(offering.scheme(), asked);
            } finally {
                loop.execute(() -> {
                    waiting.add(() -> {
                        if (misses(offering.scheme(), device)) {
                            strange.add(device);
                        }
                        then.run();
                    });
                    refresh();
                });
            }
        });
    }

    /** Any thread. */
    void onHostChanged() {
        loop.execute(() -> {
            strange.clear();
            refresh();
        });
    }

    private void refresh() {
        int mine = ++drafts;
        if (!follows || !acceptor.isOpen()) {
            publish(mine, Optional.empty());
            return;
        }
        Draft draft;
        try {
            draft = offering.bind(transports.latest());
        } catch (IOException | RuntimeException e) {
            offering.warn("its new addresses", Channel.describe(e));
            publish(mine, Optional.empty());
            return;
        }
        if (acceptor.index() == 0) {
            acceptor.dispatcher().onSharedBindingsChanged();
        }
        if (draft.isReady()) {
            publish(mine, tryToFinish(draft));
        } else {
            loop.executeBlocking(() -> {
                Optional<Advertisement> finished = tryToFinish(draft);
                loop.execute(() -> publish(mine, finished));
            });
        }
    }

    private Advertisement finish(Draft draft, boolean isFirst) throws IOException {
        return draft.finish(
                handle, acceptor.dispatcher().first().worker().node().terms().nodeId(), isFirst, offering::warn);
    }

    private Optional<Advertisement> tryToFinish(Draft draft) {
        try {
            return Optional.of(finish(draft, false));
        } catch (IOException | RuntimeException e) {
            offering.warn("its new addresses", Channel.describe(e));
            return Optional.empty();
        }
    }

    private void publish(int draft, Optional<Advertisement> next) {
        if (draft == drafts) {
            next.ifPresent(advertisement -> current = advertisement);
            List<Runnable> due = List.copyOf(waiting);
            waiting.clear();
            due.forEach(Runnable::run);
        }
    }
}
