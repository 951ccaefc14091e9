package dev.weft.core.link;

import dev.weft.core.tls.TlsLink;
import dev.weft.core.wire.FrameParser;
import dev.weft.spi.LinkHandler;
import dev.weft.spi.StreamLink;
import java.io.Closeable;
import java.io.IOException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** An accepted channel between two workers. Of {@link #arrive} and {@link #close}, only the first call counts. */
public final class MovingChannel {
    private static final Logger LOG = LoggerFactory.getLogger(MovingChannel.class);

    private final AtomicBoolean isTaken = new AtomicBoolean();
    private final String transport;
    private final Closeable released;
    private final FrameParser parser;
    private final @Nullable TlsLink tls;

    MovingChannel(String transport, Closeable released, FrameParser parser, @Nullable TlsLink tls) {
        this.transport = transport;
        this.released = released;
        this.parser = parser;
        this.tls = tls;
    }

    /** On the new worker's thread: returns the channel, which has no owner yet, or null if it was closed on its way. */
    public @Nullable Channel arrive(Ports ports) throws IOException {
        if (isTaken.getAndSet(true)) {
            return null;
        }
        try {
            OpenPort port = ports.get(transport);
            Opening opening = new Opening(port, false);
            StreamLink wire = port.handOverPort().adopt(released, opening);
            Channel channel = new Channel(port, wire, Channel.NOBODY, parser);
            LinkHandler above = channel.resume(tls);
            opening.resume(channel, above);
            // TLS may hold records that the link had no room for.
            port.execute(above::onWritable);
            return channel;
        } catch (IOException | RuntimeException | Error e) {
            closeLink();
            throw e;
        }
    }

    /** Ends the link, unless it has arrived. Any thread. */
    public void close() {
        if (!isTaken.getAndSet(true)) {
            closeLink();
        }
    }

    private void closeLink() {
        try {
            released.close();
        } catch (IOException | RuntimeException e) {
            LOG.warn("Transport {} failed to close a link", transport, e);
        }
    }
}
