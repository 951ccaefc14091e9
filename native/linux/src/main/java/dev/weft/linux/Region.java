package dev.weft.linux;

import com.sun.jna.Pointer;
import java.nio.ByteBuffer;

/**
 * Page-aligned memory outside the heap, which only {@link #close} releases. Touching one of its buffers after that
 * crashes the JVM, so the owner must let none outlive it. One thread at a time.
 */
public final class Region implements AutoCloseable {
    private final long address;
    private final int size;
    private boolean closed;

    private Region(long address, int size) {
        this.address = address;
        this.size = size;
    }

    /** Returns {@code size} private bytes, all zero. Pages are taken when they are first touched. */
    public static Region allocate(int size) throws Errno {
        return map(-1, 0, size, Libc.MAP_PRIVATE | Libc.MAP_ANONYMOUS);
    }

    /** Maps part of {@code descriptor}, which may then be closed, to read and write, with {@code MAP_*} flags. */
    public static Region map(int descriptor, long offset, int size, int flags) throws Errno {
        long address = Libc.mmap(0, size, Libc.PROT_READ | Libc.PROT_WRITE, flags, descriptor, offset);
        if (address == -1) {
            int errno = Libc.errno();
            throw new Errno("cannot map " + size + " bytes", errno);
        }
        return new Region(address, size);
    }

    /** Returns the address of the first byte. */
    public long address() {
        if (closed) {
            throw new IllegalStateException("the region has been released");
        }
        return address;
    }

    /** Returns the number of bytes. */
    public int size() {
        return size;
    }

    /** Returns a new view of the whole region, in native byte order. Its slices are big-endian, as all slices are. */
    public ByteBuffer buffer() {
        return new Pointer(address()).getByteBuffer(0, size);
    }

    /** Unmaps the memory. Closing twice is harmless. */
    @Override
    public void close() {
        if (!closed) {
            closed = true;
            Libc.munmap(address, size);
        }
    }
}
