package dev.weft.spark.shuffle;

import java.io.File;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.spark.network.buffer.FileSegmentManagedBuffer;
import org.apache.spark.network.buffer.ManagedBuffer;
import org.apache.spark.network.util.MapConfigProvider;
import org.apache.spark.network.util.TransportConf;

/** Fetches zeros from the executor's own server, so that no task waits while classes load and pages are first touched. */
final class WarmUp implements Fetch.Listener {
    /** The name under which every server has {@link #zeros}. */
    static final String BLOCK = "zeros";

    private static final int BLOCKS = 4;
    private static final int BLOCK_SIZE = 4 << 20;

    private final CompletableFuture<Void> done = new CompletableFuture<>();
    private int missing = BLOCKS;

    private WarmUp() {}

    static FileSegmentManagedBuffer zeros() {
        return new FileSegmentManagedBuffer(
                new TransportConf("shuffle", MapConfigProvider.EMPTY), new File("/dev/zero"), 0, BLOCK_SIZE);
    }

    /** Returns a future that completes on the worker. Any thread. */
    static CompletableFuture<Void> run(PeerConnection self) {
        WarmUp warmUp = new WarmUp();
        self.fetch(Collections.nCopies(BLOCKS, BLOCK), new MemoryReceiver(), warmUp);
        return warmUp.done;
    }

    @Override
    public void onBlock(String name, ManagedBuffer block) {
        if (--missing == 0) {
            done.complete(null);
        }
    }

    @Override
    public void onFailure(List<String> names, Throwable cause) {
        done.completeExceptionally(cause);
    }
}
