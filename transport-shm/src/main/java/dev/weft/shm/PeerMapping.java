package dev.weft.shm;

import com.sun.jna.Pointer;
import dev.weft.linux.Errno;
import dev.weft.linux.Libc;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;

/** A range of a peer's {@link MemoryFile}. Touching a view after {@link #close} crashes the JVM, so none may escape. */
final class PeerMapping {
    private static final int VIEW_SIZE = 1 << 30;

    /** A multiple of every page size. */
    private static final int ALIGNMENT = 64 * 1024;

    /** Unmapping more would hold up a worker. */
    private static final long UNMAPPED_AT_ONCE = 16 << 20;

    /** Each is a mapping, or a further {@link #VIEW_SIZE} of one. A JVM that runs out of mappings or addresses crashes. */
    private static final int MAX_VIEWS = 8192;

    private static final Semaphore VIEWS = new Semaphore(MAX_VIEWS);

    private final long address;
    private final long size;
    private final long length;
    private final ByteBuffer[] views;

    private PeerMapping(long address, int skipped, long size) {
        this.address = address;
        this.size = size;
        this.length = skipped + size;
        this.views = new ByteBuffer[viewsFor(size)];
        for (int i = 0; i < views.length; i++) {
            long start = (long) i * VIEW_SIZE;
            views[i] = new Pointer(address + skipped).getByteBuffer(start, Math.min(VIEW_SIZE, size - start));
        }
    }

    /** Maps a range of a file of process {@code owner}. */
    static PeerMapping of(MemoryFile file, int owner, long offset, long size, boolean isWritable) throws IOException {
        int descriptor = file.open(owner, isWritable, offset + size);
        try {
            return of(descriptor, offset, size, isWritable);
        } finally {
            Libc.close(descriptor);
        }
    }

    static PeerMapping of(int descriptor, long offset, long size, boolean isWritable) throws IOException {
        if (size <= 0 || size > (long) MAX_VIEWS * VIEW_SIZE || !VIEWS.tryAcquire(viewsFor(size))) {
            throw new IOException("this process maps as much of its peers' memory as it may");
        }
        int skipped = (int) (offset % ALIGNMENT);
        int protection = Libc.PROT_READ | (isWritable ? Libc.PROT_WRITE : 0);
        long address = Libc.mmap(0, skipped + size, protection, Libc.MAP_SHARED, descriptor, offset - skipped);
        if (address == -1) {
            Errno failure = Errno.last("cannot map the peer's memory");
            VIEWS.release(viewsFor(size));
            throw failure;
        }
        return new PeerMapping(address, skipped, size);
    }

    long size() {
        return size;
    }

    /** Returns the view that holds the byte at {@code offset}. */
    ByteBuffer viewAt(long offset) {
        return views[(int) (offset / VIEW_SIZE)];
    }

    /** Returns where in its view the byte at {@code offset} is. */
    static int indexOf(long offset) {
        return (int) offset & (VIEW_SIZE - 1);
    }

    /** Call it once. */
    void close() {
        if (length <= UNMAPPED_AT_ONCE) {
            unmap();
        } else {
            CompletableFuture.runAsync(this::unmap);
        }
    }

    private void unmap() {
        Libc.munmap(address, length);
        VIEWS.release(views.length);
    }

    private static int viewsFor(long size) {
        return (int) ((size - 1) / VIEW_SIZE + 1);
    }
}
