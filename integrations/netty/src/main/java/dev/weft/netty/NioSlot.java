package dev.weft.netty;

import io.netty.channel.IoOps;
import io.netty.channel.IoRegistration;
import io.netty.channel.nio.NioIoEvent;
import io.netty.channel.nio.NioIoHandle;
import io.netty.channel.nio.NioIoOps;
import java.io.IOException;
import java.nio.channels.SelectionKey;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The place of one of Netty's own NIO channels on a Weft loop, whose worker selects it. That loop only. */
final class NioSlot implements IoRegistration, NioIoEvent {
    private static final Logger LOG = LoggerFactory.getLogger(NioSlot.class);

    private final Slot slot = new Slot(this::serve, this::close);
    private final NioIoHandle handle;
    private final SelectionKey key;
    /** What has been selected since the channel was last served. */
    private int selected;

    private int served;

    NioSlot(WeftIoHandler handler, NioIoHandle handle) throws IOException {
        this.handle = handle;
        this.key = handler.worker().register(handle.selectableChannel(), 0, this::onReady);
        handler.register(slot);
        handle.registered();
    }

    private void onReady(SelectionKey ready) {
        selected |= ready.readyOps();
        slot.request();
    }

    private void serve() {
        // A channel that was served earlier in this pass may have closed this one, or stopped its reading.
        served = key.isValid() ? selected & key.interestOps() : 0;
        selected = 0;
        if (served != 0) {
            handle.handle(this, this);
        }
    }

    private void close() {
        try {
            handle.close();
        } catch (Exception e) {
            LOG.warn("Could not close {}", handle, e);
        }
    }

    @Override
    public NioIoOps ops() {
        return NioIoOps.valueOf(served);
    }

    @Override
    @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"}) // NIO's channels expect their key.
    public <T> T attachment() {
        return (T) key;
    }

    @Override
    public long submit(IoOps operations) {
        if (!isValid()) {
            return -1;
        }
        int interests = ((NioIoOps) operations).value();
        key.interestOps(interests);
        return interests;
    }

    @Override
    public boolean isValid() {
        return key.isValid();
    }

    @Override
    public boolean cancel() {
        if (!slot.cancel()) {
            return false;
        }
        key.cancel();
        handle.unregistered();
        return true;
    }
}
