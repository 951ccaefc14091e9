package dev.weft.core.listen;

import dev.weft.SocketFilter;
import dev.weft.core.link.Channel;
import dev.weft.core.link.MovingChannel;
import dev.weft.core.link.OpenPort;
import dev.weft.core.plugin.Inventory;
import dev.weft.core.session.HandshakeLimiter;
import dev.weft.core.session.SessionGroup;
import dev.weft.core.session.WorkerContext;
import dev.weft.core.wire.Hello;
import dev.weft.spi.Binding;
import dev.weft.spi.ListenRequest;
import java.io.IOException;
import java.net.URI;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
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

    private final Map<String, BindingSet> byTransport = new HashMap<>();
    private final SessionGroup sessions;
    private final List<InboundHandshake> early = new ArrayList<>();
    private final Set<String> adopted = ConcurrentHashMap.newKeySet();
    private final WorkerContext worker;
    private final int index;
    private final Dispatcher dispatcher;
    private final Advertiser advertiser;
    private boolean answers;
    private boolean closed;

    /** @param site null unless another worker has bound the URI for the same listener */
    Acceptor(WorkerHandle handle, int index, Dispatcher dispatcher, URI requested, Offering.@Nullable Site site) {
        this.worker = handle.worker();
        this.index = index;
        this.dispatcher = dispatcher;
        this.sessions = new SessionGroup(worker);
        this.advertiser = new Advertiser(this, handle, new Offering(this, requested, site));
    }

    WorkerContext worker() {
        return worker;
    }

    Dispatcher dispatcher() {
        return dispatcher;
    }

    Advertiser advertiser() {
        return advertiser;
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

    /** Binds a transport, or updates its binding to the interfaces of a later request. */
    Binding bind(String transport, ListenRequest request) throws IOException {
        if (!isOpen()) {
            throw new IOException("the node or the listener is closed");
        }
        OpenPort port = worker.ports().get(transport);
        SharedBinding shared = dispatcher.sharedBindings().get(transport);
        BindingSet binding = byTransport.get(transport);
        if (binding == null && shared != null && port.handOverType().equals(Optional.of(shared.portType()))) {
            adopted.add(transport);
            return shared;
        }
        if (binding == null) {
            binding = new BindingSet(some -> listen(port, some), request);
            byTransport.put(transport, binding);
            (request.uri().isPresent() && !request.secondary() ? bindings : sideBindings).add(binding);
        } else {
            binding.update(request.interfaces());
        }
        if (index == 0 && port.handOverType().isPresent()) {
            dispatcher
                    .sharedBindings()
                    .put(transport, SharedBinding.of(port.handOverType().get(), binding));
        }
        return binding;
    }

    private Binding listen(OpenPort port, ListenRequest request) throws IOException {
        Binding binding = port.listen(request, this::onAccepted);
        SocketFilter filter = dispatcher.filter();
        if (filter != null && index == 0 && request.uri().isPresent() && !binding.filter(filter)) {
            binding.close();
            throw new IOException("the " + port.name() + " transport has no sockets that a filter could take");
        }
        return binding;
    }

    /** Starts to answer, now that every worker's addresses are known. */
    void open(Inventory boundFrom) {
        if (!closed) {
            advertiser.start(boundFrom);
        }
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
        advertiser.stop();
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
