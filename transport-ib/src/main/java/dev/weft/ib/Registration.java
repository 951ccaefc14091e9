package dev.weft.ib;

import dev.weft.linux.Libc;
import dev.weft.verbs.MemoryRegion;
import dev.weft.verbs.VerbsException;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * An application's buffer that is pinned for an adapter. That takes long, so it is done and undone in the background.
 * It starts with one user, and ends with its last. Any thread.
 */
final class Registration {
    /** Fails if the buffer cannot be registered. */
    final CompletableFuture<MemoryRegion> region;

    final long address;
    final int size;
    private final OpenDevice device;
    private final AtomicInteger users = new AtomicInteger(1);

    Registration(Adapter adapter, ByteBuffer direct) {
        device = adapter.device;
        ByteBuffer whole = direct.duplicate().clear();
        address = Libc.addressOf(whole);
        size = whole.capacity();
        region = CompletableFuture.supplyAsync(() -> register(adapter, whole), device.background);
        device.retain();
    }

    private static MemoryRegion register(Adapter adapter, ByteBuffer whole) {
        try {
            return adapter.device.domain.register(
                    whole, adapter.limits.hasWindows() ? MemoryRegion.Access.WINDOWS : MemoryRegion.Access.LOCAL);
        } catch (VerbsException e) {
            adapter.environment.hardware().warnUnregistered(adapter.name(), whole.capacity(), e);
            throw new CompletionException(e);
        }
    }

    /** Returns the region, or null if it is not made yet or cannot be. */
    @Nullable
    MemoryRegion ready() {
        return region.isDone() && !region.isCompletedExceptionally() ? region.join() : null;
    }

    Registration retain() {
        users.incrementAndGet();
        return this;
    }

    void release() {
        if (users.decrementAndGet() == 0) {
            region.whenCompleteAsync(
                    (made, failure) -> {
                        Teardown.close(made);
                        device.release();
                    },
                    device.background);
        }
    }
}
