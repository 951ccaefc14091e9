package dev.weft.core.dial;

import dev.weft.Connection;
import dev.weft.ConnectionPath;
import dev.weft.ErrorCode;
import dev.weft.MessageHandler;
import dev.weft.NoPathException;
import dev.weft.PathReport;
import dev.weft.Peer;
import dev.weft.WeftException;
import dev.weft.core.path.Candidate;
import dev.weft.core.path.Plan;
import dev.weft.core.session.Limits;
import dev.weft.core.session.Session;
import dev.weft.core.session.WorkerContext;
import dev.weft.core.wire.Hello;
import dev.weft.core.wire.Welcome;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Opens one connection: after the first link it races the peer's better paths, and attaches a session to the winner. */
public final class Connector extends Approach<Connection> {
    private final MessageHandler handler;
    private @Nullable Session opening;

    private Connector(WorkerContext worker, DialQueue queue, String peer, MessageHandler handler) {
        super(worker, queue, peer, Hello.NEW_CONNECTION, true);
        this.handler = handler;
    }

    /** Any thread. */
    public static CompletableFuture<Connection> connect(
            WorkerContext worker, DialQueue queue, String peer, MessageHandler handler) {
        return new Connector(worker, queue, peer, handler).start();
    }

    @Override
    void onGivenUp(String peer, List<PathReport> paths) {
        fail(new NoPathException(peer, paths));
    }

    @Override
    void onFirstLink(Destination destination, Attempt first, List<Attempt> failed) {
        KnownPeer known = KnownPeer.of(worker.node(), destination, first);
        if (!accepts(known.peer())) {
            throw new WeftException(
                    ErrorCode.REFUSED, "this node's application refused " + known.peer() + " at " + destination.text());
        }
        Welcome welcome = known.welcome();
        Plan plan = recent.plan(worker.node(), destination, known);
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
        race(
                plan,
                later -> recent.plan(worker.node(), later, known),
                attempts,
                known::objection,
                (race, winner) -> open(destination, known, plan, race, winner));
    }

    @Override
    void cancel() {
        if (opening != null) {
            opening.fail(ErrorCode.CLOSED, "the dialler has given up", null);
            opening = null;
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
        KnownPeer owner = new KnownPeer(
                known.peer(), winner.welcome(), known.firstLink(), known.firstLinkObjection(), known.pin());
        Failover failover = new Failover(
                worker,
                hello.toWorker(winner.welcome().worker()),
                destination.scheme(),
                owner,
                chosen,
                plan.candidates().get(0).rank());
        Session session = new Session(
                worker, worker.node().newToken(), known.peer(), winner.welcome().terms(), path, handler, failover);
        opening = session;
        failover.serve(session);
        session.moveTo(winner.channel(), path);
        releaseWinner();
        awaitOpen(session, chosen);
    }

    private void awaitOpen(Session session, Candidate path) {
        whenOverdue(() -> List.of(path.unreachable(
                "no-handshake",
                "the handshake did not finish within connect-timeout, "
                        + Limits.readable(worker.limits().connectTimeout()),
                "")));
        session.opened().whenComplete((connection, failure) -> {
            opening = null;
            if (failure != null) {
                fail(failure);
            } else if (!succeed(connection)) {
                connection.abort("the connect was cancelled");
            }
        });
    }
}
