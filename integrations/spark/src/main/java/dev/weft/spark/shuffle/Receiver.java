package dev.weft.spark.shuffle;

import io.netty.buffer.ByteBuf;
import java.io.IOException;
import org.apache.spark.network.buffer.ManagedBuffer;

/** Collects the bytes of one block after another. For one thread at a time. */
interface Receiver {
    /** Returns whether it waits for a disk, and so must not run on a worker. */
    boolean blocks();

    void begin(long size) throws IOException;

    /** Takes the readable bytes, and retains what it keeps. */
    void add(ByteBuf bytes) throws IOException;

    /** Returns the block, which the caller releases. */
    ManagedBuffer finish() throws IOException;

    /** Returns false once it has learnt that the task has ended. */
    boolean isWanted();

    /** Drops an unfinished block, if there is one. */
    void discard();
}
