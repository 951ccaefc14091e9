package dev.weft.core.session;

import dev.weft.Access;
import dev.weft.Block;
import dev.weft.ErrorCode;
import dev.weft.Region;
import dev.weft.WeftException;
import dev.weft.core.memory.DirectBlock;
import dev.weft.core.memory.Span;
import dev.weft.spi.BufferKinds;
import dev.weft.spi.MemoryRange;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.NonReadableChannelException;
import java.nio.channels.NonWritableChannelException;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;

/** The regions that a session's application has shared, by their keys. Any thread. */
final class Regions {
    private final Map<Long, SharedRegion> byKey = new ConcurrentHashMap<>();
    private final WorkerContext worker;
    private final Consumer<SharedRegion> onShared;
    private final Consumer<Throwable> onFault;
    private volatile boolean isDiscarded;

    /** {@code onShared} gets each new region, on the thread that shares it. */
    Regions(WorkerContext worker, Consumer<SharedRegion> onShared, SessionHooks session) {
        this.worker = worker;
        this.onShared = onShared;
        this.onFault = session::onFault;
    }

    /** Returns a live view of them. */
    Collection<SharedRegion> all() {
        return byKey.values();
    }

    Region share(ByteBuffer memory, Access access) {
        if (!memory.isDirect()) {
            throw new IllegalArgumentException("only a direct buffer can be shared");
        }
        if (memory.isReadOnly() && access != Access.READ) {
            throw new IllegalArgumentException("a read-only buffer cannot be shared for " + access);
        }
        return offer(add(new MemoryRange(List.of(memory.slice()), null, 0, BufferKinds.mapsFile(memory)), access));
    }

    Region share(Block block, long offset, long size, Access access) {
        if (!(block instanceof DirectBlock own)) {
            throw new IllegalArgumentException("only a block from Node.allocate can be shared");
        }
        SharedRegion region = add(own.range(offset, size), access);
        own.closeWith(region, region.ended);
        return offer(region);
    }

    Region share(FileChannel file, long position, long size, Access access) throws IOException {
        if (position < 0 || size < 0 || position > file.size() - size) {
            throw new IllegalArgumentException(
                    "a file of " + file.size() + " bytes has no range of " + size + " bytes at " + position);
        }
        FileChannel.MapMode mode =
                access == Access.READ ? FileChannel.MapMode.READ_ONLY : FileChannel.MapMode.READ_WRITE;
        try {
            return offer(add(new MemoryRange(Span.map(file, mode, position, size), null, 0, true), access));
        } catch (NonReadableChannelException | NonWritableChannelException e) {
            throw new IllegalArgumentException(
                    "to share a file for " + access + ", open it for reading"
                            + (access == Access.READ ? "" : " and writing"),
                    e);
        }
    }

    /** Returns the region that allows this access, or throws {@link ErrorCode#ACCESS_DENIED}. */
    SharedRegion find(long key, long offset, int length, Access needed) {
        SharedRegion region = byKey.get(key);
        if (region == null || region.isClosed()) {
            throw denied("no region with the key " + Long.toHexString(key)
                    + " is shared with this connection; it may have been closed");
        }
        if (region.access != needed && region.access != Access.READ_WRITE) {
            throw denied("the region is shared for " + region.access + ", and this needs " + needed);
        }
        if (!region.memory().contains(offset, length)) {
            throw denied(length + " bytes at offset " + offset + " lie outside the region, which has " + region.size());
        }
        return region;
    }

    static WeftException denied(String reason) {
        return new WeftException(ErrorCode.ACCESS_DENIED, reason);
    }

    /** Ends them all, once nothing touches them. Worker's thread only. */
    void discard() {
        isDiscarded = true;
        byKey.values().forEach(SharedRegion::discard);
    }

    private Region offer(SharedRegion region) {
        onShared.accept(region);
        return region;
    }

    private SharedRegion add(MemoryRange memory, Access access) {
        Objects.requireNonNull(access);
        SharedRegion region;
        do {
            region = new SharedRegion(worker.loop(), worker.node().newKey(), memory, access, onFault);
        } while (byKey.putIfAbsent(region.key(), region) != null);
        long key = region.key();
        region.ended.thenRun(() -> byKey.remove(key));
        if (isDiscarded) {
            region.close();
        }
        return region;
    }
}
