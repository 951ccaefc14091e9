package dev.weft.core.listen;

import dev.weft.core.link.Channel;
import dev.weft.core.link.MovingChannel;
import dev.weft.core.link.OpenPort;
import dev.weft.core.session.HandshakeLimiter;
import dev.weft.core.session.SessionGroup;
import dev.weft.core.session.WorkerContext;
import dev.weft.core.wire.Hello;
import dev.weft.spi.Binding;
import dev.weft.spi.ListenRequest;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One listener's part on one worker: its bindings, and what it tells diallers. Worker's thread only, but for the getters. */
final class Acceptor {
    private static final Logger LOG = LoggerFactory.getLogger(Acceptor.class);

    private final List<Binding> bindings = new ArrayList<>();
    /** Bindings at addresses of their own choice, which nobody else needs, so that they can outlast the listener. */
    private final List<Binding> sideBindings = new ArrayList<>();

    private final SessionGroup sessions;
    private final List<InboundHandshake> early = new ArrayList<>();
    private final Set<String> adopted = ConcurrentHashMap.newKeySet();
    private final WorkerContext worker;
    private final int index;
    private final Dispatcher dispatcher;
    private volatile @Nullable Advertisement advertisement;
    private boolean answers;
    private boolean closed;

    Acceptor(WorkerContext worker, int index, Dispatcher dispatcher) {
        this.worker = worker;
        this.index = index;
        this.dispatcher = dispatcher;
        this.sessions = new SessionGroup(worker);
    }

    WorkerContext worker() {
        return worker;
    }

    Dispatcher dispatcher() {
        return dispatcher;
    }

    /** Returns what this worker shows to diallers, once all that it needs is bound. */
    Optional<Advertisement> advertisement() {
        return Optional.ofNullable(advertisement);
    }

    /** Returns whether this worker gets the transport's links from the first, and has no address of its own for it. */
    boolean adopts(String transport) {
        return adopted.contains(transport);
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
        OpenPort port = worker.ports().get(transport);
        SharedBinding shared = dispatcher.sharedBindings().get(transport);
        if (shared != null && port.handOverType().equals(Optional.of(shared.portType()))) {
            adopted.add(transport);
            return shared;
        }
        Binding binding = port.listen(request, this::onAccepted);
        (request.uri().isPresent() && !request.secondary() ? bindings : sideBindings).add(binding);
        if (index == 0) {
            port.handOverType()
                    .ifPresent(type -> dispatcher.sharedBindings().put(transport, SharedBinding.of(type, binding)));
        }
        return binding;
    }

    /** Any thread, before {@link #open}. */
    void advertise(Advertisement advertisement) {
        this.advertisement = advertisement;
    }

    /** Starts to answer, now that every worker's addresses are known. */
    void open() {
        answers = true;
        early.forEach(this::answer);
        early.clear();
    }

    /** Answers a handshake now, or as soon as the listener is complete. */
    void answer(InboundHandshake handshake) {
        if (!answers) {
            early.add(handshake);
        } else if (index == 0) {
            dispatcher.route(handshake);
        } else {
            // Only the first worker is known to strangers; a link to any other is where it was sent.
            handshake.answerAt(this);
        }
    }

    /** Carries on with a handshake whose link the first worker has accepted. */
    void adopt(MovingChannel moving, Hello hello) {
        try {
            Channel channel = moving.arrive(worker.ports());
            if (channel != null) {
                onAccepted(channel);
                if (channel.owner() instanceof InboundHandshake handshake) {
                    handshake.onHello(hello);
                }
            }
        } catch (IOException e) {
            LOG.debug("A link broke on its way to its worker", e);
        }
    }

    SessionGroup sessions() {
        return sessions;
    }

    /** Frees the URI at once. The other bindings stay for as long as a session may want to come back through them. */
    void close() {
        closed = true;
        unbind(bindings);
        sessions.close().thenRun(() -> unbind(sideBindings));
        if (index == 0) {
            dispatcher.close();
        }
    }

    /** Closes, tells the peers, and returns a future that completes once the sessions have ended. Any thread. */
    CompletableFuture<Void> shutdown(long graceNanos) {
        CompletableFuture<Void> ended = new CompletableFuture<>();
        boolean isRunning = worker.loop().offer(() -> {
            sessions.close().thenRun(() -> ended.complete(null));
            close();
            sessions.goAway(graceNanos);
        });
        return isRunning ? ended : CompletableFuture.completedFuture(null);
    }

    private void unbind(List<Binding> some) {
        if (!worker.loop().isStopped() && !some.isEmpty()) {
            some.forEach(Binding::close);
            worker.loop().releaseClosedChannels();
        }
        some.clear();
    }

    private void onAccepted(Channel channel) {
        Optional<HandshakeLimiter.Place> place =
                worker.handshakeLimiter().admit(channel.wire().remoteHost());
        if (place.isPresent()) {
            channel.handTo(new InboundHandshake(this, channel, place.get()));
        } else {
            LOG.atLevel(worker.handshakeWarnings().levelFor(channel, "max-handshakes"))
                    .log(
                            "Turned away a link from {}: this worker has max-handshakes, {}, unfinished",
                            channel.wire().remoteAddress(),
                            worker.limits().maxHandshakes());
            channel.turnAway();
        }
    }
}
