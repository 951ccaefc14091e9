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

    private Survey(WorkerContext worker, DialQueue queue, String peer) {
        super(worker, queue, peer, 0, false);
    }

    /** Any thread. */
    public static CompletableFuture<List<PathReport>> reach(WorkerContext worker, DialQueue queue, String peer) {
        return new Survey(worker, queue, peer).start();
    }

    @Override
    void onGivenUp(String peer, List<PathReport> paths) {
        succeed(paths);
    }

    @Override
    void onFirstLink(Destination destination, Attempt first, List<Attempt> failed) {
        KnownPeer known = KnownPeer.of(worker.node(), destination, first);
        first.close();
        Plan plan =
                known.plan(worker.node(), destination.local(), known.welcome().address());
        attempts = plan.candidates().stream()
                .map(path -> new Attempt(worker, path)
                        .withFullSizeProbe()
                        .throughBalancer(!destination.scheme().isEmpty() && path.isSamePath(known.firstLink())))
                .toList();
        long began = worker.loop().clock().awake();
        whenOverdue(() -> giveUpAfter(worker.loop().clock().awake() - began, plan));
        long patience = Math.max(
                PATIENCE_NANOS, Race.ANSWERING_PATIENCE * worker.limits().pathTimeout());
        deadline = worker.loop().timers().create(() -> guarded(() -> finish(giveUpAfter(patience, plan))));
        deadline.startAwake(patience);
        for (Attempt attempt : attempts) {
            attempt.reportTo(() -> guarded(() -> finishIfSettled(plan)));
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
        if (attempts.stream().noneMatch(Survey::isOpen)) {
            finish(reports(plan));
        }
    }

    private void finish(List<PathReport> reports) {
        cancel();
        succeed(reports);
    }

    private List<PathReport> giveUpAfter(long waitedNanos, Plan plan) {
        attempts.stream().filter(Survey::isOpen).forEach(attempt -> attempt.giveUp(waitedNanos));
        return reports(plan);
    }

    private List<PathReport> reports(Plan plan) {
        Optional<Attempt> best = attempts.stream().filter(Attempt::isConfirmed).findFirst();
        List<PathReport> reports = attempts.stream()
                .map(attempt -> attempt.hasFailed()
                        ? attempt.failure()
                        : attempt.candidate()
                                .confirmed(
                                        "the peer answered small and full-size frames",
                                        best.equals(Optional.of(attempt))))
                .toList();
        return plan.after(reports);
    }
}
