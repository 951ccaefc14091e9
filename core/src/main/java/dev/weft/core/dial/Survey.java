package dev.weft.core.dial;

import dev.weft.PathReport;
import dev.weft.core.loop.Timers;
import dev.weft.core.path.Plan;
import dev.weft.core.session.WorkerContext;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Tries every plausible path to a peer with small and full-size frames, for {@code reach}. */
public final class Survey extends Approach<List<PathReport>> {
    private static final long PATIENCE_NANOS = TimeUnit.SECONDS.toNanos(2);

    private List<Attempt> attempts = List.of();
    private Timers.@Nullable Timer deadline;

    private Survey(WorkerContext worker) {
        super(worker);
    }

    /** Any thread. */
    public static CompletableFuture<List<PathReport>> reach(WorkerContext worker, String peer) {
        return new Survey(worker).start(peer);
    }

    @Override
    void onNoFirstLink(Destination destination, List<PathReport> paths) {
        end();
        result.complete(paths);
    }

    @Override
    void onFirstLink(Destination destination, Attempt first, List<Attempt> failed) {
        KnownPeer known = KnownPeer.of(first);
        first.close();
        Plan plan =
                known.plan(worker.node(), destination.local(), known.welcome().address());
        attempts = plan.candidates().stream()
                .map(path -> new Attempt(worker, path).withFullSizeProbe())
                .toList();
        long patience = Math.min(
                worker.limits().connectTimeout(),
                Math.max(
                        PATIENCE_NANOS,
                        Race.ANSWERING_PATIENCE * worker.limits().pathTimeout()));
        deadline = worker.loop().timers().create(() -> {
            attempts.stream().filter(Survey::isOpen).forEach(attempt -> attempt.giveUp(patience));
            finishIfSettled(plan);
        });
        deadline.startAwake(patience);
        for (Attempt attempt : attempts) {
            attempt.reportTo(() -> finishIfSettled(plan));
            attempt.start(hello, known::objection);
        }
        finishIfSettled(plan);
    }

    @Override
    void cancel() {
        attempts.forEach(Attempt::close);
        if (deadline != null) {
            deadline.cancel();
        }
    }

    private static boolean isOpen(Attempt attempt) {
        return !attempt.isConfirmed() && !attempt.hasFailed();
    }

    private void finishIfSettled(Plan plan) {
        if (attempts.stream().anyMatch(Survey::isOpen)) {
            return;
        }
        Optional<Attempt> best = attempts.stream().filter(Attempt::isConfirmed).findFirst();
        List<PathReport> reports = attempts.stream()
                .map(attempt -> attempt.hasFailed()
                        ? attempt.failure()
                        : attempt.candidate()
                                .confirmed(
                                        "the peer answered small and full-size frames",
                                        best.equals(Optional.of(attempt))))
                .toList();
        end();
        cancel();
        result.complete(plan.after(reports));
    }
}
