package dev.weft.core.session;

import org.jspecify.annotations.Nullable;

/** Holds incoming transfers of one kind, into which lanes put their pieces. */
interface PieceSink {
    /** Returns the transfer that still takes pieces of this round, if any. */
    @Nullable
    InboundTransfer find(long id, int round);

    /** Returns the size that none of its transfers can exceed. */
    int largest();

    /** Says that a piece is coming for a transfer that has no place. It gets one now, or is deferred. */
    void onUnplaced(InboundTransfer transfer);

    void onStored(InboundTransfer transfer, int count);
}
