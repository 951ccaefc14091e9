package dev.weft.core.dial;

import dev.weft.ErrorCode;
import dev.weft.NoPathException;
import dev.weft.PathReport;
import dev.weft.WeftException;
import dev.weft.core.loop.LoopFuture;
import dev.weft.core.loop.Timers;
import dev.weft.core.session.Limits;
import dev.weft.core.session.WorkerContext;
import dev.weft.core.wire.Hello;
import dev.weft.spi.PeerText;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** The start of both {@code connect} and {@code reach}: resolve the destination, and get one answer from the peer. */
abstract class Approach<T> {
    final WorkerContext worker;
    final CompletableFuture<T> result;
    final Hello hello;

    private final Timers.Timer deadline;
    private final Runnable onNodeClosing = this::abandon;
    private final long askedNanos = System.nanoTime();
    private String asked = "";
    private long began;
    private @Nullable Race race;

    Approach(WorkerContext worker) {
        this.worker = worker;
        this.result = new LoopFuture<>(worker.loop());
        this.hello = new Hello(worker.node().terms(), worker.node().nextTicket());
        this.deadline = worker.loop().timers().create(this::onSlowLookUp);
    }

    /** Carries on with a first link, which is now this object's to close. */
    abstract void onFirstLink(Destination destination, Attempt first, List<Attempt> failed);

    abstract void onNoFirstLink(Destination destination, List<PathReport> paths);

    /** Ends what the subclass has under way. */
    abstract void cancel();

    /** Any thread. */
    final CompletableFuture<T> start(String peer) {
        if (!worker.loop().offer(() -> resolve(peer))) {
            result.completeExceptionally(new WeftException(ErrorCode.CLOSED, "the node is closed"));
        }
        return result;
    }

    /** Returns what is left of {@code connect-timeout}. */
    final long timeLeft() {
        return Math.max(
                0, worker.limits().connectTimeout() - (worker.loop().clock().awake() - began));
    }

    final void race(
            List<Attempt> attempts, Attempt.Check check, long timeout, BiConsumer<Race, Optional<Attempt>> onResult) {
        race = new Race(worker, attempts, hello, check, timeout, winner -> {
            Race finished = Objects.requireNonNull(race);
            race = null;
            guarded(() -> onResult.accept(finished, winner));
        });
    }

    final void fail(Throwable cause) {
        end();
        if (race != null) {
            race.cancel();
        }
        cancel();
        result.completeExceptionally(cause);
    }

    /** Says that the node's closing no longer concerns this object. */
    final void end() {
        deadline.cancel();
        worker.whenClosing().remove(onNodeClosing);
    }

    private void onSlowLookUp() {
        String reason = "the look-up took longer than connect-timeout, "
                + Limits.readable(worker.limits().connectTimeout());
        fail(new NoPathException(
                PeerText.escape(asked),
                List.of(new PathReport(
                        "-",
                        "-",
                        "-",
                        PathReport.Verdict.UNREACHABLE,
                        "unresolved",
                        reason,
                        "check the name server",
                        false))));
    }

    private void abandon() {
        fail(new WeftException(ErrorCode.CLOSED, "the node was closed"));
    }

    private void resolve(String peer) {
        if (worker.isClosing()) {
            abandon();
            return;
        }
        worker.whenClosing().add(onNodeClosing);
        asked = peer;
        began = worker.loop().clock().awake();
        deadline.startAwake(worker.limits().connectTimeout());
        guarded(() -> worker.node().lookUps().execute(() -> {
            try {
                Destination destination = Destination.resolve(worker.node(), peer, askedNanos);
                worker.loop().execute(() -> guarded(() -> dial(destination)));
            } catch (RuntimeException | Error e) {
                worker.loop().execute(() -> fail(e));
            }
        }));
    }

    private void dial(Destination destination) {
        if (result.isDone()) {
            end();
            return;
        }
        deadline.cancel();
        List<Attempt> attempts = destination.firstLinks().candidates().stream()
                .map(path -> new Attempt(worker, path))
                .toList();
        race(
                attempts,
                (path, welcome, peer) -> destination.objection(path, welcome),
                timeLeft(),
                (finished, winner) -> {
                    if (winner.isPresent()) {
                        onFirstLink(
                                destination,
                                winner.get(),
                                attempts.stream().filter(Attempt::hasFailed).toList());
                    } else {
                        onNoFirstLink(destination, destination.firstLinks().after(finished.failures()));
                    }
                });
    }

    private void guarded(Runnable step) {
        try {
            step.run();
        } catch (RuntimeException | Error e) {
            fail(e);
        }
    }
}
