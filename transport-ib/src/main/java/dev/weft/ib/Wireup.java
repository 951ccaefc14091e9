package dev.weft.ib;

import dev.weft.spi.LinkHandler;
import dev.weft.spi.PeerText;
import dev.weft.spi.StreamLink;
import dev.weft.spi.TransportException;
import dev.weft.verbs.CompletionQueue;
import dev.weft.verbs.VerbsException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Makes an adapter's links without TCP. The dialler repeats a request datagram until an acceptance comes, and then
 * sends a hello through the new pair. Only that shows the link to the listener's application.
 */
final class Wireup {
    private static final Logger LOG = LoggerFactory.getLogger(Wireup.class);
    // Requests past these two limits are dropped, and come again.
    private static final int MOST_LOOKUPS = 32;
    private static final int MOST_HALF_OPEN = 128;

    private final Adapter adapter;
    private final Environment environment;
    private final Lookups lookups;
    private final Map<Integer, WireupQueue> queues = new HashMap<>();
    private final Map<Long, Function<StreamLink, LinkHandler>> acceptors = new HashMap<>();
    private final Map<Long, IbLink> links = new LinkedHashMap<>();
    private final Set<Long> lookingUp = new HashSet<>();
    private final List<IbLink> halfOpen = new ArrayList<>();
    /** The port as last read; null after the adapter has reported a change. */
    private @Nullable LocalPort known;

    Wireup(Adapter adapter) {
        this.adapter = adapter;
        this.environment = adapter.environment;
        this.lookups = new Lookups(adapter);
    }

    IbAddress listen(LocalPort local, long id, Function<StreamLink, LinkHandler> acceptor) throws IOException {
        List<Integer> numbers = new ArrayList<>();
        for (int partitionIndex : local.partitionIndices()) {
            numbers.add(queue(partitionIndex).number());
        }
        known = local;
        acceptors.put(id, acceptor);
        return local.address().listeningAt(new IbAddress.Listener(id, numbers));
    }

    void stopListening(long id) {
        acceptors.remove(id);
    }

    void stopListening() {
        acceptors.clear();
    }

    @Nullable
    Function<StreamLink, LinkHandler> acceptor(long id) {
        return acceptors.get(id);
    }

    /** Returns a copy of the list of links that are not yet destroyed. */
    List<IbLink> links() {
        return List.copyOf(links.values());
    }

    void forget(long link) {
        links.remove(link);
    }

    void forgetLocalPort() {
        known = null;
    }

    private WireupQueue queue(int partitionIndex) throws IOException {
        WireupQueue queue = queues.get(partitionIndex);
        if (queue == null) {
            queue = new WireupQueue(adapter, partitionIndex);
            queues.put(partitionIndex, queue);
        }
        return queue;
    }

    IbLink dial(Route route, long random, LinkHandler handler) throws IOException {
        IbAddress.Listener listener = route.remote().listener();
        if (listener == null) {
            throw new TransportException(
                    "the peer's address is not a listener's", "dial the address that listen gives");
        }
        WireupQueue queue = queue(route.partitionIndex());
        int peerPair = listener.queuePairs().get(route.partition().there());
        long id = random & ~1;
        IbLink link = new IbLink(adapter, route, route.mtu(), id, handler);
        links.put(id, link);
        lookups.find(
                route,
                () -> !link.hasStopped(),
                handle -> link.request(new Destination(adapter.device, queue, handle, peerPair), listener.id()),
                link::fail);
        return link;
    }

    void onCompletion(CompletionQueue completions, int entry) throws VerbsException {
        long id = completions.id(entry);
        WireupQueue queue = Objects.requireNonNull(queues.get(RequestId.owner(id)));
        int from = completions.sourceQueuePair(entry);
        WireupMessage message = queue.onCompletion(id, completions.status(entry), completions.length(entry));
        if (message == null) {
            return;
        }
        IbLink link = links.get(message.link());
        if (link == null) {
            if (message instanceof WireupMessage.Request request) {
                onRequest(queue, from, request);
            }
        } else if (message instanceof WireupMessage.Accept accept) {
            link.onAccept(accept.terms());
        } else if (message instanceof WireupMessage.Reset reset) {
            link.onReset(PeerText.escape(reset.reason()));
        } else if (message instanceof WireupMessage.NoListener) {
            link.onNoListener();
        } else if (link.awaitsHello()) {
            link.greet();
        }
    }

    private void onRequest(WireupQueue queue, int from, WireupMessage.Request request) {
        halfOpen.removeIf(link -> !link.awaitsHello());
        if (lookingUp.size() == MOST_LOOKUPS || halfOpen.size() >= MOST_HALF_OPEN || !lookingUp.add(request.link())) {
            return;
        }
        if (known != null && known.address().gids().contains(request.target())) {
            answer(known, queue, from, request);
            return;
        }
        environment.worker().executeBlocking(() -> {
            try {
                LocalPort port = environment.inventory().reread(adapter.name());
                environment.worker().execute(() -> {
                    known = port;
                    if (adapter.isOpen()) {
                        answer(port, queue, from, request);
                    }
                });
            } catch (IOException e) {
                environment.worker().execute(() -> drop(request, e));
            }
        });
    }

    private void answer(LocalPort port, WireupQueue queue, int from, WireupMessage.Request request) {
        LocalPort dialled = port.asDialled(request.target(), queue.partitionIndex(), request.pathBits());
        if (dialled == null) {
            drop(request, new IOException("the port no longer has that GID or partition"));
            return;
        }
        try {
            Route route = Route.between(dialled, request.source());
            lookups.find(
                    route,
                    () -> true,
                    handle -> {
                        lookingUp.remove(request.link());
                        accept(route, new Destination(adapter.device, queue, handle, from), request);
                    },
                    failure -> drop(request, failure));
        } catch (NoRoute e) {
            drop(request, e);
        }
    }

    private void drop(WireupMessage.Request request, IOException cause) {
        lookingUp.remove(request.link());
        LOG.debug("Cannot answer {} on {}: {}", request.source(), adapter.name(), cause.getMessage());
    }

    private void accept(Route route, Destination peer, WireupMessage.Request request) {
        if (!acceptors.containsKey(request.listener())) {
            peer.send(new WireupMessage.NoListener(request.link() ^ 1));
            peer.release();
            return;
        }
        IbLink link;
        try {
            if (links.containsKey(request.link())) {
                throw new IOException("the link's id is in use");
            }
            // A change of MTU raises no event.
            int mtu = adapter.device.device.port(adapter.portNumber()).activeMtu();
            link = new IbLink(adapter, route, Math.min(mtu, route.mtu()), request.link(), null);
        } catch (IOException e) {
            peer.send(new WireupMessage.Reset(request.link() ^ 1, String.valueOf(e.getMessage())));
            peer.release();
            return;
        }
        links.put(request.link(), link);
        halfOpen.add(link);
        link.accept(peer, request);
    }

    void close() {
        lookups.close();
        links().forEach(IbLink::destroy);
        queues.values().forEach(WireupQueue::close);
    }
}
