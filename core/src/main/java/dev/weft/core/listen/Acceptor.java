package dev.weft.core.listen;

import dev.weft.MessageHandler;
import dev.weft.core.link.Channel;
import dev.weft.core.session.WorkerContext;
import dev.weft.spi.Binding;
import dev.weft.spi.ListenRequest;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;

/** One listener's part on one worker: its bindings, and what it tells diallers. Worker's thread only. */
final class Acceptor {
    private static final Logger LOG = LoggerFactory.getLogger(Acceptor.class);

    private final List<Binding> bindings = new ArrayList<>();
    private final List<InboundHandshake> early = new ArrayList<>();
    private final WorkerContext worker;
    private final int index;
    private final MessageHandler handler;
    private @Nullable Advertisement advertisement;
    private boolean closed;

    Acceptor(WorkerContext worker, int index, MessageHandler handler) {
        this.worker = worker;
        this.index = index;
        this.handler = handler;
    }

    WorkerContext worker() {
        return worker;
    }

    MessageHandler handler() {
        return handler;
    }

    int index() {
        return index;
    }

    boolean isOpen() {
        return !closed && !worker.isClosing();
    }

    Binding bind(String transport, ListenRequest request) throws IOException {
        if (!isOpen()) {
            throw new IOException("the node or the listener is closed");
        }
        Binding binding = worker.ports().get(transport).listen(request, this::onAccepted);
        bindings.add(binding);
        return binding;
    }

    /** Starts to answer, now that every worker's addresses are known. */
    void open(Advertisement advertisement) {
        this.advertisement = advertisement;
        early.forEach(handshake -> handshake.welcome(advertisement));
        early.clear();
    }

    /** Answers a handshake now, or as soon as the listener is complete. */
    void answer(InboundHandshake handshake) {
        if (advertisement == null) {
            early.add(handshake);
        } else {
            handshake.welcome(advertisement);
        }
    }

    void close() {
        closed = true;
        if (!worker.loop().isStopped()) {
            bindings.forEach(Binding::close);
            worker.loop().releaseClosedChannels();
        }
        bindings.clear();
    }

    private void onAccepted(Channel channel) {
        if (worker.handshakeLimiter().handshakes().tryAcquire()) {
            channel.handTo(new InboundHandshake(this, channel));
        } else {
            LOG.atLevel(worker.handshakeLimiter().mayWarn() ? Level.WARN : Level.DEBUG)
                    .log(
                            "Turned away a link from {}: this worker has max-handshakes, {}, unfinished",
                            channel.wire().remoteAddress(),
                            worker.limits().maxHandshakes());
            channel.turnAway();
        }
    }
}
