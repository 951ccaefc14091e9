package dev.weft.core.loop;

import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.Pipe;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;

/**
 * Ends a selector's sleep. {@link Selector#wakeup} signals while it holds a lock that the woken thread needs at once. If
 * that thread takes the waker's core, it blocks until the waker runs again, which on a busy machine can be a time slice
 * later. The two ends of a pipe share no lock.
 */
final class WakePipe implements Closeable {
    private final ByteBuffer signal = ByteBuffer.allocateDirect(1);
    private final ByteBuffer drained = ByteBuffer.allocateDirect(16);
    private final Selector selector;
    private final Pipe pipe;
    private final SelectionKey key;

    WakePipe(Selector selector) throws IOException {
        this.selector = selector;
        this.pipe = Pipe.open();
        // Not blocking also means that a thread's interrupt does not close them.
        pipe.sink().configureBlocking(false);
        this.key = pipe.source().configureBlocking(false).register(selector, SelectionKey.OP_READ);
    }

    /** Any thread. */
    synchronized void wake() {
        try {
            pipe.sink().write(signal.clear());
        } catch (IOException | OutOfMemoryError e) {
            selector.wakeup();
        }
    }

    boolean owns(SelectionKey ready) {
        return key.equals(ready);
    }

    void drain() throws IOException {
        pipe.source().read(drained.clear());
    }

    @Override
    public void close() throws IOException {
        try {
            pipe.sink().close();
        } finally {
            pipe.source().close();
        }
    }
}
