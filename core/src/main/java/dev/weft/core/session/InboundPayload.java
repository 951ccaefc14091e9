package dev.weft.core.session;

import dev.weft.core.memory.ReceiveBudget;
import org.jspecify.annotations.Nullable;

/** The transfer of a large request, reply, get or put, as it is being received. */
final class InboundPayload {
    final InboundTransfer transfer;
    /** Runs once, when it is complete, and should {@linkplain InboundPayloads#remove remove} it. */
    final Runnable onComplete;
    /** It goes to the application's handler, and so must wait while that takes nothing. */
    final boolean isRequest;

    /** Present while it holds or awaits a claim. */
    ReceiveBudget.@Nullable Account account;

    InboundPayload(InboundTransfer transfer, boolean isRequest, Runnable onComplete) {
        this.transfer = transfer;
        this.isRequest = isRequest;
        this.onComplete = onComplete;
    }
}
