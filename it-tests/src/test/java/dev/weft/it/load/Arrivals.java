package dev.weft.it.load;

import dev.weft.Connection;
import dev.weft.Message;
import dev.weft.MessageHandler;
import dev.weft.WeftException;
import java.util.concurrent.CompletableFuture;

/** Checks that each message of some {@link Traffic} comes once, intact and in its sender's order. For one worker. */
class Arrivals implements MessageHandler {
    /** Completes with the last message, and fails with the first connection that does. */
    final CompletableFuture<Void> all = new CompletableFuture<>();

    private final Traffic traffic;
    private final int[] countBySender;
    private int count;

    Arrivals(Traffic traffic) {
        this.traffic = traffic;
        this.countBySender = new int[traffic.senders()];
    }

    @Override
    public void onMessage(Connection from, Message message) {
        int number = traffic.verify(message);
        if (number % traffic.each() != countBySender[number / traffic.each()]++) {
            throw new IllegalStateException("message " + number + " is out of turn");
        }
        if (++count == traffic.messages()) {
            all.complete(null);
        }
    }

    @Override
    public void onClose(Connection connection, WeftException failure) {
        if (failure != null) {
            all.completeExceptionally(failure);
        }
    }
}
