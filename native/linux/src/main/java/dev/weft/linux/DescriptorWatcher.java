package dev.weft.linux;

import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;

/**
 * Waits for native descriptors, which a Java selector cannot hold, on a thread of its own. After {@link #arm} it runs
 * its callback once, as soon as a descriptor is readable or has failed, also if that was so before. The callback may
 * come needlessly. Its methods are for one thread at a time.
 *
 * <p>A descriptor in an epoll set costs the kernel a callback for each packet, so they are all taken out while the
 * watcher stays disarmed.
 */
public final class DescriptorWatcher implements AutoCloseable {
    private static final int EPOLL_CTL_ADD = 1;
    private static final int EPOLL_CTL_DEL = 2;
    private static final long LINGER_NANOS = 10_000_000;
    private static final HotCall EPOLL_WAIT = HotCall.inLibc("epoll_wait");

    private final AtomicBoolean armed = new AtomicBoolean();
    private final Set<Integer> descriptors = new HashSet<>();
    /** Room for one event, which nobody reads. */
    private final ByteBuffer ready = ByteBuffer.allocateDirect(16);

    private final long readyAddress = Libc.addressOf(ready);
    private final Runnable onReadable;
    private final int epoll;
    private final int stop;
    private final Thread thread;
    private volatile boolean closed;

    /** Whether {@link #descriptors} are in the epoll set. Only the watching thread changes it, under the lock. */
    private boolean registered;

    /** Starts a daemon thread, disarmed. {@code onReadable} runs on that thread and must not block. */
    public DescriptorWatcher(String threadName, Runnable onReadable) throws Errno {
        this.onReadable = onReadable;
        epoll = Errno.check(Libc.epoll_create1(Libc.O_CLOEXEC), "cannot create an epoll instance");
        stop = Libc.eventfd(0, Libc.O_CLOEXEC);
        try {
            register(Errno.check(stop, "cannot create an eventfd"));
        } catch (Errno e) {
            closeDescriptors();
            throw e;
        }
        thread = new Thread(this::watch, threadName);
        thread.setDaemon(true);
        thread.start();
    }

    /** Watches {@code descriptor}, which stays the caller's. */
    public synchronized void add(int descriptor) throws Errno {
        // Even if it is taken out again, so that the caller hears of one that cannot be watched.
        register(descriptor);
        descriptors.add(descriptor);
        if (!registered) {
            unregister(descriptor);
        }
    }

    private void register(int descriptor) throws Errno {
        // struct epoll_event starts with its mask on every architecture, and fills at most 16 bytes.
        int[] event = {Libc.POLLIN, 0, 0, 0};
        Errno.check(Libc.epoll_ctl(epoll, EPOLL_CTL_ADD, descriptor, event), "cannot watch a descriptor");
    }

    /** Stops watching {@code descriptor}. Call it before closing that. */
    public synchronized void remove(int descriptor) {
        if (descriptors.remove(descriptor) && !closed) {
            unregister(descriptor);
        }
    }

    private void unregister(int descriptor) {
        Libc.epoll_ctl(epoll, EPOLL_CTL_DEL, descriptor, new int[4]);
    }

    /** Asks for one callback. It makes a system call only if a descriptor has been readable since the last arming. */
    public void arm() {
        armed.set(true);
        LockSupport.unpark(thread);
    }

    /** Withdraws the request, with no system call. */
    public void disarm() {
        armed.lazySet(false);
    }

    /** Ends the thread and waits for that, so that no callback follows. Closing twice is harmless. */
    @Override
    public void close() {
        if (closed) {
            return;
        }
        closed = true;
        Libc.eventfd_write(stop, 1);
        LockSupport.unpark(thread);
        boolean interrupted = false;
        while (thread.isAlive()) {
            try {
                thread.join();
            } catch (InterruptedException e) {
                interrupted = true;
            }
        }
        closeDescriptors();
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    private void watch() {
        while (!closed) {
            if (mayBeReadable() && !closed && armed.getAndSet(false)) {
                onReadable.run();
            }
        }
    }

    /** Waits. If the kernel or the JVM has no room for that, a needless callback is better than a missing one. */
    private boolean mayBeReadable() {
        try {
            if (!armed.get()) {
                awaitArming();
                return false;
            }
            return !registerAll() || (int) EPOLL_WAIT.call(epoll, readyAddress, 1, -1) > 0;
        } catch (OutOfMemoryError e) {
            return true;
        }
    }

    private void awaitArming() {
        if (!registered) {
            LockSupport.park(this);
            return;
        }
        long start = System.nanoTime();
        LockSupport.parkNanos(this, LINGER_NANOS);
        if (!armed.get() && System.nanoTime() - start >= LINGER_NANOS) {
            unregisterAll();
        }
    }

    private synchronized boolean registerAll() {
        if (!registered) {
            try {
                for (int descriptor : descriptors) {
                    register(descriptor);
                }
                registered = true;
            } catch (Errno e) {
                unregisterAll();
            }
        }
        return registered;
    }

    private synchronized void unregisterAll() {
        // First, since a full heap may interrupt the rest.
        registered = false;
        descriptors.forEach(this::unregister);
    }

    private void closeDescriptors() {
        Libc.close(stop);
        Libc.close(epoll);
    }
}
