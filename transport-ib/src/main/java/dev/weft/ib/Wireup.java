package dev.weft.ib;

import dev.weft.spi.LinkHandler;
import dev.weft.spi.PeerText;
import dev.weft.spi.StreamLink;
import dev.weft.spi.TransportException;
import dev.weft.verbs.AddressHandle;
import dev.weft.verbs.CompletionStatus;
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
import java.util.function.Consumer;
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
    private final Map<Integer, WireupQueue> queues = new HashMap<>();
    private final Map<Long, Function<StreamLink, LinkHandler>> acceptors = new HashMap<>();
    private final Map<Long, IbLink> links = new LinkedHashMap<>();
    private final Set<Long> lookingUp = new HashSet<>();
    private final List<IbLink> halfOpen = new ArrayList<>();
    /** The port as last read; null after the adapter has reported a change. */
    private volatile @Nullable LocalPort known;

    private record Way(Route route, AddressHandle handle) {}

    private interface Lookup {
        Route route() throws IOException;
    }

    Wireup(Adapter adapter) {
        this.adapter = adapter;
        this.environment = adapter.environment;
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
        lookUp(
                () -> {
                    // Look-ups of a dead peer are slow, and would pile up ahead of the node's other blocking work.
                    if (link.isCalledOff()) {
                        throw new IOException("the dial was called off");
                    }
                    return route;
                },
                way -> link.request(new Destination(adapter.device, queue, way.handle(), peerPair), listener.id()),
                link::fail);
        return link;
    }

    /** Finds the way off the worker, because that reads files and on RoCE waits for ARP, and goes on on the worker. */
    private void lookUp(Lookup lookup, Consumer<Way> onFound, Consumer<IOException> onFailure) {
        environment.worker().executeBlocking(() -> {
            Runnable next;
            try {
                Way way = findWay(lookup.route());
                next = () -> onFound.accept(way);
            } catch (IOException e) {
                next = () -> onFailure.accept(e);
            }
            Runnable result = next;
            environment.worker().execute(() -> {
                if (adapter.isOpen()) {
                    result.run();
                }
            });
        });
    }

    private Way findWay(Route route) throws IOException {
        try {
            return new Way(route, adapter.device.createHandle(environment.vector(route)));
        } catch (VerbsException e) {
            throw new TransportException(
                    adapter.name() + " finds no way to " + route.remoteEnd() + " (" + e.getMessage() + ")",
                    route.remote().isRoce() ? "check that the peer answers a ping from " + route.localEnd() : "",
                    e);
        }
    }

    void onCompletion(int entry, long id, CompletionStatus status) throws VerbsException {
        WireupQueue queue = Objects.requireNonNull(queues.get(RequestId.owner(id)));
        int from = adapter.completions.sourceQueuePair(entry);
        WireupMessage message = queue.onCompletion(id, status, adapter.completions.length(entry));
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
        lookUp(
                () -> routeBack(queue, request),
                way -> {
                    lookingUp.remove(request.link());
                    accept(way.route(), new Destination(adapter.device, queue, way.handle(), from), request);
                },
                failure -> {
                    lookingUp.remove(request.link());
                    LOG.debug("Cannot answer {} on {}: {}", request.source(), adapter.name(), failure.getMessage());
                });
    }

    private Route routeBack(WireupQueue queue, WireupMessage.Request request) throws IOException {
        LocalPort port = known;
        if (port == null || !port.address().gids().contains(request.target())) {
            port = environment.inventory().reread(adapter.name());
            known = port;
        }
        LocalPort dialled = port.asDialled(request.target(), queue.partitionIndex(), request.pathBits());
        if (dialled == null) {
            throw new IOException("the port no longer has that GID or partition");
        }
        return Route.between(dialled, request.source());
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
            link = new IbLink(adapter, route, mtu, request.link(), null);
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
        links().forEach(IbLink::destroy);
        queues.values().forEach(WireupQueue::close);
    }
}
