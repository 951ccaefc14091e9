package dev.weft.cli.load;

import dev.weft.Connection;
import dev.weft.Payload;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Keeps calls with large replies running beside a test. Worker's thread only. */
final class Background {
    /** With two, the peer always has the next reply to send. */
    private static final int CALLS = 2;

    private final List<CompletableFuture<Payload>> running = new ArrayList<>();
    private final Connection connection;
    private final ByteBuffer request;
    private boolean isStopped;

    Background(Connection connection, int replySize) {
        this.connection = connection;
        this.request = Control.encode(0, Control.FETCH, replySize);
    }

    void start() {
        for (int i = 0; i < CALLS; i++) {
            call();
        }
    }

    void stop() {
        isStopped = true;
        List.copyOf(running).forEach(call -> call.cancel(false));
    }

    private void call() {
        CompletableFuture<Payload> call = connection.call(request, Requests.TIMEOUT);
        running.add(call);
        call.whenComplete((reply, failure) -> {
            running.removeIf(CompletableFuture::isDone);
            if (reply != null) {
                reply.close();
            }
            if (failure != null && !isStopped) {
                Requests.abort(connection, failure);
            } else if (!isStopped) {
                call();
            }
        });
    }
}
