package dev.weft.core;

import dev.weft.core.loop.EventLoop;
import dev.weft.core.loop.Poller;
import java.io.IOException;
import java.nio.channels.CancelledKeyException;
import java.nio.channels.SelectableChannel;
import java.nio.channels.SelectionKey;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The application's own channels in a worker's selector. While they are busy, the worker selects in every pass. While they
 * are idle it does so only now and then, since a selection takes longer than a message through shared memory.
 */
final class ApplicationChannels implements Poller {
    private static final Logger LOG = LoggerFactory.getLogger(ApplicationChannels.class);
    private static final int PASSES_UNTIL_IDLE = 64;
    private static final int IDLE_PASSES_PER_SELECT = 16;

    private final EventLoop loop;
    private boolean isInUse;
    private long passesSinceEvent;

    ApplicationChannels(EventLoop loop) {
        this.loop = loop;
    }

    SelectionKey register(SelectableChannel channel, int interests, Consumer<SelectionKey> onReady) throws IOException {
        if (!loop.isCurrentThread()) {
            throw new IllegalStateException("register must be called on the worker's thread");
        }
        if (!isInUse) {
            isInUse = true;
            loop.add(this);
        }
        Consumer<SelectionKey> guarded = key -> onReady(key, onReady);
        try {
            return loop.register(channel, interests, guarded);
        } catch (CancelledKeyException e) {
            // The selector forgets a cancelled key only in its next selection.
            loop.releaseClosedChannels();
            return loop.register(channel, interests, guarded);
        }
    }

    private void onReady(SelectionKey key, Consumer<SelectionKey> onReady) {
        passesSinceEvent = 0;
        try {
            onReady.accept(key);
        } catch (RuntimeException e) {
            key.cancel();
            LOG.warn("The callback of {} threw, so its key is cancelled", key.channel(), e);
        }
    }

    @Override
    public int poll() {
        return 0;
    }

    @Override
    public boolean needsSelect() {
        return ++passesSinceEvent < PASSES_UNTIL_IDLE || passesSinceEvent % IDLE_PASSES_PER_SELECT == 0;
    }

    @Override
    public long arm() {
        return Long.MAX_VALUE;
    }

    @Override
    public void disarm() {}
}
