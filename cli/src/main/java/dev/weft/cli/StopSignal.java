package dev.weft.cli;

import java.util.concurrent.CompletableFuture;
import java.util.function.IntSupplier;

/** Lets a command finish its work after Ctrl-C or SIGTERM, and keeps its exit status. */
final class StopSignal {
    private final CompletableFuture<Void> requested = new CompletableFuture<>();
    private final CompletableFuture<Integer> status = new CompletableFuture<>();
    private volatile boolean watched;

    CompletableFuture<Void> requested() {
        watched = true;
        return requested;
    }

    void exitAfter(IntSupplier command) {
        Runtime.getRuntime().addShutdownHook(new Thread(this::onShutdown, "weft-stop"));
        try {
            status.complete(command.getAsInt());
        } catch (Error e) {
            status.complete(ExitStatus.FAILED);
            throw e;
        }
        System.exit(status.join());
    }

    private void onShutdown() {
        if (watched && !status.isDone()) {
            requested.complete(null);
            // Only halt can replace the status that the JVM gives to a signal.
            Runtime.getRuntime().halt(status.join());
        }
    }
}
