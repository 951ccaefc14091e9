package dev.weft.core.listen;

import dev.weft.ErrorCode;
import dev.weft.MessageHandler;
import dev.weft.SocketFilter;
import dev.weft.WeftException;
import dev.weft.core.loop.LoopFuture;
import dev.weft.core.session.Session;
import dev.weft.core.session.WorkerContext;
import dev.weft.core.wire.Hello;
import java.io.IOException;
import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Knows a listener's workers, and decides which of them answers a link. Any thread, unless a method says otherwise. */
final class Dispatcher {
    /** Binds and advertises what one more worker needs. It may block. */
    interface Extender {
        Acceptor extendTo(Dispatcher dispatcher, WorkerHandle worker) throws IOException;
    }

    /** By the index that diallers are told. Workers that the application chose follow the listener's own. */
    private final List<Acceptor> acceptors = new CopyOnWriteArrayList<>();

    private final Map<WorkerContext, CompletableFuture<Acceptor>> guests = new ConcurrentHashMap<>();
    private final Map<String, SharedBinding> sharedBindings = new ConcurrentHashMap<>();
    private final AtomicInteger turn = new AtomicInteger();
    private final Runnable onNodeClosing;
    private final MessageHandler handler;
    private final @Nullable SocketFilter filter;
    private final int ownWorkers;
    private final Extender extender;
    private final Requests requests;
    /** Whether the application assigns handlers, so that the listener's own must not get a forgotten connect. */
    private volatile boolean choosesHandlers;

    private volatile boolean closed;

    Dispatcher(List<WorkerHandle> own, MessageHandler handler, @Nullable SocketFilter filter, Extender extender) {
        this.filter = filter;
        this.handler = handler;
        this.ownWorkers = own.size();
        this.extender = extender;
        this.requests = new Requests(own.get(0).worker());
        this.onNodeClosing = requests::close;
    }

    synchronized Acceptor add(WorkerHandle worker, URI requested, Offering.@Nullable Site site) {
        Acceptor acceptor = new Acceptor(worker, acceptors.size(), this, requested, site);
        acceptors.add(acceptor);
        return acceptor;
    }

    Acceptor first() {
        return acceptors.get(0);
    }

    MessageHandler handler() {
        return handler;
    }

    /** Returns what gets the sockets that are accepted at the listener's URI, before Weft does. */
    @Nullable
    SocketFilter filter() {
        return filter;
    }

    /** Returns the first worker's bindings that serve all workers, by transport. */
    Map<String, SharedBinding> sharedBindings() {
        return sharedBindings;
    }

    /** Has the other workers offer what the first has bound by now. */
    void onSharedBindingsChanged() {
        acceptors.stream().skip(1).forEach(other -> other.advertiser().onHostChanged());
    }

    /** On the first worker: has a link answered where it belongs, now or once the application has chosen. */
    void route(InboundHandshake handshake) {
        Hello hello = handshake.hello();
        if (hello.worker() != Hello.NEW_CONNECTION) {
            boolean isKnown = hello.worker() >= 0 && hello.worker() < acceptors.size();
            handshake.answerAt(isKnown ? acceptors.get(hello.worker()) : first());
            return;
        }
        Requests.Key key = Requests.Key.of(handshake.peer(), hello);
        CompletableFuture<Acceptor> target = requests.targetOf(key);
        if (target == null) {
            target = first().isOpen() ? ask(key, handshake) : CompletableFuture.completedFuture(first());
        }
        if (target.isDone()) {
            handshake.answerAt(target.join());
        } else {
            target.thenAccept(chosen -> first().worker().loop().execute(() -> handshake.answerAt(chosen)));
        }
    }

    private CompletableFuture<Acceptor> ask(Requests.Key key, InboundHandshake handshake) {
        Request request = new Request(this, handshake.peer(), handshake.firstPath());
        first().worker().whenClosing().add(onNodeClosing);
        requests.add(key, request);
        try {
            handler.onRequest(request);
        } catch (Throwable e) {
            request.refuse("onRequest threw " + e.getClass().getName(), e);
        }
        return request.target();
    }

    Acceptor nextInTurn() {
        return acceptors.get(Math.floorMod(turn.getAndIncrement(), ownWorkers));
    }

    /** Notes the application's choice, and returns the listener's part on that worker, which is made on first use. */
    CompletableFuture<Acceptor> choose(WorkerHandle chosen, MessageHandler chosenHandler) {
        if (!chosenHandler.equals(handler)) {
            choosesHandlers = true;
        }
        for (int i = 0; i < ownWorkers; i++) {
            if (acceptors.get(i).worker().equals(chosen.worker())) {
                return CompletableFuture.completedFuture(acceptors.get(i));
            }
        }
        if (chosen.worker().loop().isStopped()) {
            return CompletableFuture.failedFuture(new WeftException(ErrorCode.CLOSED, "its node is closed"));
        }
        CompletableFuture<Acceptor> fresh = new CompletableFuture<>();
        CompletableFuture<Acceptor> known = guests.putIfAbsent(chosen.worker(), fresh);
        if (known != null) {
            return known;
        }
        first().worker().loop().executeBlocking(() -> extend(chosen, fresh));
        return fresh;
    }

    private void extend(WorkerHandle guest, CompletableFuture<Acceptor> result) {
        try {
            Acceptor acceptor = extender.extendTo(this, guest);
            if (closed) {
                guest.worker().loop().execute(acceptor::close);
            }
            result.complete(acceptor);
        } catch (Throwable e) {
            guests.remove(guest.worker());
            result.completeExceptionally(e);
        }
    }

    /** Returns the session that {@code create} makes for the handler that this connect was assigned to. */
    Session open(Requests.Key key, Function<MessageHandler, Session> create) {
        Request request = requests.claim(key);
        if (request != null) {
            return request.open(create);
        }
        if (choosesHandlers) {
            throw new WeftException(
                    ErrorCode.REFUSED,
                    "the listener has given up this connect; see handshake-timeout and max-handshakes");
        }
        return create.apply(handler);
    }

    /** Stops every worker's part gracefully, and returns a future that completes once all their sessions have ended. */
    CompletableFuture<Void> shutdown(long graceNanos) {
        CompletableFuture<Void> ended = new LoopFuture<>(first().worker().loop());
        CompletableFuture.allOf(acceptors.stream()
                        .map(acceptor -> acceptor.shutdown(graceNanos))
                        .toArray(CompletableFuture<?>[]::new))
                .thenRun(() -> ended.complete(null));
        return ended;
    }

    /** On the first worker. It does not wait for guests, whose threads may in turn be waiting for this one. */
    void close() {
        closed = true;
        first().worker().whenClosing().remove(onNodeClosing);
        requests.close();
        acceptors.stream()
                .skip(ownWorkers)
                .forEach(guest -> guest.worker().loop().execute(guest::close));
    }
}
