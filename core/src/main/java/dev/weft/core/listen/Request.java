package dev.weft.core.listen;

import dev.weft.Connection;
import dev.weft.ConnectionPath;
import dev.weft.ConnectionRequest;
import dev.weft.ErrorCode;
import dev.weft.MessageHandler;
import dev.weft.Peer;
import dev.weft.WeftException;
import dev.weft.Worker;
import dev.weft.core.link.Channel;
import dev.weft.core.loop.LoopFuture;
import dev.weft.core.session.Session;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One connect as the listener sees it, from its first link until its session exists. Any thread. */
final class Request implements ConnectionRequest {
    private final CompletableFuture<Acceptor> target = new CompletableFuture<>();
    private final AtomicBoolean isAssigned = new AtomicBoolean();
    private final CompletableFuture<Connection> opened;
    private final Dispatcher dispatcher;
    private final Peer peer;
    private final ConnectionPath path;
    private volatile MessageHandler handler;
    private volatile @Nullable WeftException refusal;

    Request(Dispatcher dispatcher, Peer peer, ConnectionPath path) {
        this.dispatcher = dispatcher;
        this.peer = peer;
        this.path = path;
        this.handler = dispatcher.handler();
        this.opened = new LoopFuture<>(dispatcher.first().worker().loop());
    }

    @Override
    public Peer peer() {
        return peer;
    }

    @Override
    public ConnectionPath path() {
        return path;
    }

    @Override
    public void assign() {
        requireUnassigned();
        target.complete(dispatcher.nextInTurn());
    }

    @Override
    public CompletableFuture<Connection> assign(Worker worker, MessageHandler handler) {
        Objects.requireNonNull(handler, "handler");
        WorkerHandle chosen = WorkerHandle.of(worker);
        if (chosen.worker().ports().hasTls()
                != dispatcher.first().worker().ports().hasTls()) {
            throw new IllegalArgumentException("only one of the listener's node and the worker's node has TLS on");
        }
        requireUnassigned();
        this.handler = handler;
        dispatcher.choose(chosen, handler).whenComplete((acceptor, failure) -> {
            if (failure == null) {
                target.complete(acceptor);
            } else {
                refuse("the chosen worker cannot take the connection: " + Channel.describe(failure), failure);
            }
        });
        return opened;
    }

    /** Returns where the links of this connect are to be answered, once that is known. It never fails. */
    CompletableFuture<Acceptor> target() {
        return target;
    }

    /** Lets the first worker answer, if no other has been chosen, so that the dialler hears the reason. */
    void refuse(String reason, @Nullable Throwable cause) {
        WeftException failure = new WeftException(ErrorCode.REFUSED, reason, cause);
        refusal = failure;
        target.complete(dispatcher.first());
        opened.completeExceptionally(failure);
    }

    /** Returns the session that {@code create} makes for the chosen handler, or throws why there is none. */
    Session open(Function<MessageHandler, Session> create) {
        try {
            if (!target.isDone()) {
                refuse("the connection has not been given a worker", null);
            }
            WeftException refused = refusal;
            if (refused != null) {
                throw refused;
            }
            Session session = create.apply(handler);
            session.opened().whenComplete((connection, failure) -> {
                if (failure == null) {
                    opened.complete(connection);
                } else {
                    opened.completeExceptionally(failure);
                }
            });
            return session;
        } catch (RuntimeException | Error e) {
            opened.completeExceptionally(e);
            throw e;
        }
    }

    private void requireUnassigned() {
        if (isAssigned.getAndSet(true)) {
            throw new IllegalStateException("the request has been assigned already");
        }
    }
}
