package dev.weft.core.dial;

import dev.weft.Connection;
import dev.weft.ConnectionPath;
import dev.weft.ErrorCode;
import dev.weft.MessageHandler;
import dev.weft.NoPathException;
import dev.weft.PathReport;
import dev.weft.Peer;
import dev.weft.WeftException;
import dev.weft.core.link.Channel;
import dev.weft.core.loop.Timers;
import dev.weft.core.path.Candidate;
import dev.weft.core.path.Plan;
import dev.weft.core.session.Limits;
import dev.weft.core.session.Session;
import dev.weft.core.session.WorkerContext;
import dev.weft.core.wire.Welcome;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Opens one connection: after the first link it races the peer's better paths, and attaches a session to the winner. */
public final class Connector extends Approach<Connection> {
    private final MessageHandler handler;
    private @Nullable Attempt held;

    private Connector(WorkerContext worker, MessageHandler handler) {
        super(worker);
        this.handler = handler;
    }

    /** Any thread. */
    public static CompletableFuture<Connection> connect(WorkerContext worker, String peer, MessageHandler handler) {
        return new Connector(worker, handler).start(peer);
    }

    @Override
    void onNoFirstLink(Destination destination, List<PathReport> paths) {
        fail(new NoPathException(destination.text(), paths));
    }

    @Override
    void onFirstLink(Destination destination, Attempt first, List<Attempt> failed) {
        held = first;
        KnownPeer known = KnownPeer.of(first);
        if (!accepts(known.peer())) {
            throw new WeftException(
                    ErrorCode.REFUSED, "this node's application refused " + known.peer() + " at " + destination.text());
        }
        Welcome welcome = known.welcome();
        Plan plan = known.plan(
                worker.node(), destination.local(), welcome.suggestion().orElse(welcome.address()));
        List<Attempt> attempts = plan.candidates().stream()
                .map(path -> {
                    if (path.isSamePath(first.candidate())
                            && welcome.objection().isEmpty()) {
                        return first.continuedAs(path);
                    }
                    return failed.stream()
                            .filter(tried -> path.isSamePath(tried.candidate()))
                            .findFirst()
                            .orElseGet(() -> new Attempt(worker, path));
                })
                .toList();
        first.close();
        race(attempts, known::objection, timeLeft(), (race, winner) -> {
            if (winner.isEmpty()) {
                throw new NoPathException(destination.text(), plan.after(race.failures()));
            }
            open(destination, known, plan, race, winner.get());
        });
    }

    @Override
    void cancel() {
        if (held != null) {
            held.close();
        }
    }

    private boolean accepts(Peer peer) {
        try {
            return handler.accepts(peer);
        } catch (Throwable e) {
            throw new WeftException(ErrorCode.HANDLER_FAILED, "accepts threw for " + peer + ": " + e, e);
        }
    }

    private void open(Destination destination, KnownPeer known, Plan plan, Race race, Attempt winner) {
        held = winner;
        Candidate chosen = winner.candidate();
        List<Attempt> failed = race.attempts().subList(0, race.attempts().indexOf(winner));
        ConnectionPath path = winner.path(
                failed.isEmpty()
                        ? plan.whyBest(chosen)
                        : "fallback, because " + failed.get(0).candidate() + " failed: "
                                + failed.get(0).failure().reason());
        if (!failed.isEmpty()) {
            worker.node().pathLog().fellBack(known.peer(), path, failed.get(0).failure());
        }
        KnownPeer owner = new KnownPeer(known.peer(), winner.welcome(), known.firstLink(), known.firstLinkObjection());
        Failover failover = new Failover(
                worker,
                hello,
                destination.scheme(),
                owner,
                chosen,
                plan.candidates().get(0).rank());
        Session session = new Session(
                worker, worker.node().newToken(), known.peer(), winner.welcome().terms(), path, handler, failover);
        held = null;
        end();
        failover.serve(session);
        session.moveTo(winner.channel(), path);
        awaitOpen(session, destination.text(), chosen);
    }

    private void awaitOpen(Session session, String peer, Candidate path) {
        Timers.Timer deadline = worker.loop()
                .timers()
                .create(() -> session.fail(
                        ErrorCode.NO_PATH,
                        "the handshake did not finish within connect-timeout, "
                                + Limits.readable(worker.limits().connectTimeout()),
                        null));
        deadline.startAwake(timeLeft());
        session.opened().whenComplete((connection, failure) -> {
            deadline.cancel();
            if (failure != null) {
                boolean late = failure instanceof WeftException known && known.code() == ErrorCode.NO_PATH;
                result.completeExceptionally(
                        late
                                ? new NoPathException(
                                        peer, List.of(path.unreachable("no-handshake", Channel.describe(failure), "")))
                                : failure);
            } else if (!result.complete(connection)) {
                connection.abort("the connect was cancelled");
            }
        });
    }
}
