package dev.weft.shm;

import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.spi.Binding;
import dev.weft.spi.LinkHandler;
import dev.weft.spi.ListenRequest;
import dev.weft.spi.PortContext;
import dev.weft.spi.StreamLink;
import dev.weft.spi.Transport;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.channels.SelectableChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/** A worker that the test's thread drives, so that a test decides exactly when each end runs. */
final class Loop implements PortContext, AutoCloseable {
    final ShmTransport transport;
    final ShmPort port;
    final List<End> accepted = new ArrayList<>();
    long now;

    private final Selector selector = Selector.open();
    private final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();

    Loop(Path directory) throws IOException {
        this(directory, 64 * 1024, 4096);
    }

    Loop(Path directory, int maxRingSize, int maxLinks) throws IOException {
        transport = new ShmTransport(directory, () -> ShmTransport.identify(directory), maxRingSize, maxLinks);
        port = new ShmPort(transport, this);
    }

    Binding listen(String uri) throws IOException {
        return port.listen(new ListenRequest(Optional.of(URI.create(uri)), false, transport.interfaces()), link -> {
            End end = new End();
            end.link = link;
            accepted.add(end);
            return end;
        });
    }

    End dial(String uri) throws IOException {
        Transport.Target target =
                transport.resolve(URI.create(uri), transport.interfaces()).get(0);
        End end = new End();
        end.link = port.dial(target.local(), target.remote(), end);
        return end;
    }

    /** Makes one full pass, and returns how many sockets were ready. */
    @SuppressWarnings("unchecked")
    int pass() throws IOException {
        for (Runnable task; (task = tasks.poll()) != null; ) {
            task.run();
        }
        int ready = selector.selectNow(key -> ((Consumer<SelectionKey>) key.attachment()).accept(key));
        port.poll();
        return ready;
    }

    static void until(BooleanSupplier condition, Loop... loops) throws IOException {
        long start = System.nanoTime();
        while (!condition.getAsBoolean()) {
            assertTrue(System.nanoTime() - start < TimeUnit.SECONDS.toNanos(60), "timed out");
            for (Loop loop : loops) {
                loop.pass();
            }
            LockSupport.parkNanos(20_000);
        }
    }

    @Override
    public SelectionKey register(SelectableChannel channel, int interests, Consumer<SelectionKey> onReady)
            throws IOException {
        return channel.register(selector, interests, onReady);
    }

    @Override
    public void wake() {}

    @Override
    public void execute(Runnable task) {
        tasks.add(task);
    }

    @Override
    public void executeBlocking(Runnable task) {
        task.run();
    }

    @Override
    public long nanoTime() {
        return now;
    }

    @Override
    public void close() throws IOException {
        port.close();
        transport.close();
        selector.close();
    }

    /** One end of a link, which records its events. */
    static final class End implements LinkHandler {
        final ByteArrayOutputStream received = new ByteArrayOutputStream();
        StreamLink link;
        Runnable beforeReading = () -> {};
        Runnable beforeTarget = () -> {};
        ByteBuffer target;
        boolean connected;
        int writables;
        IOException failure;

        @Override
        public void onConnected() {
            connected = true;
        }

        @Override
        public void onBytes(ByteBuffer bytes) {
            beforeReading.run();
            byte[] copy = new byte[bytes.remaining()];
            bytes.get(copy);
            received.writeBytes(copy);
        }

        @Override
        public ByteBuffer receiveTarget() {
            beforeTarget.run();
            return target == null ? null : target.clear();
        }

        @Override
        public void onTargetFilled(int count) {
            onBytes(target.flip());
        }

        @Override
        public void onWritable() {
            writables++;
        }

        @Override
        public void onFailed(IOException cause) {
            failure = cause;
            link.close();
        }
    }
}
