package dev.weft.ib;

import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.Node;
import dev.weft.NodeBuilder;
import dev.weft.Weft;
import dev.weft.spi.Address;
import dev.weft.spi.Binding;
import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.LinkHandler;
import dev.weft.spi.ListenRequest;
import dev.weft.spi.PortContext;
import dev.weft.spi.RemoteMemoryLink;
import dev.weft.spi.Transport;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.SelectableChannel;
import java.nio.channels.SelectionKey;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Function;

/** Ports without sessions, all polled by the test's thread. */
final class LinkRig implements PortContext, AutoCloseable {
    private final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();
    private final List<Node> nodes = new ArrayList<>();
    private final List<Side> sides = new ArrayList<>();
    /** How far the ports' clock is ahead. */
    long skippedNanos;

    /** One port on one adapter. */
    final class Side {
        final Node node;
        final IbPort port;
        final InterfaceDescription device;
        final Queue<End> accepted = new ArrayDeque<>();
        boolean isStopped;

        Side(Node node, Transport transport) throws IOException {
            this.node = node;
            port = (IbPort) transport.open(LinkRig.this);
            device = transport.interfaces().stream()
                    .filter(InterfaceDescription::isUsable)
                    .findFirst()
                    .orElseThrow();
        }

        Binding listen() throws IOException {
            return port.listen(new ListenRequest(Optional.empty(), false, List.of(device)), link -> {
                End end = new End();
                end.link = (RemoteMemoryLink) link;
                accepted.add(end);
                return end;
            });
        }

        End dial(Binding binding) throws IOException {
            return dial(binding.addresses().get(0));
        }

        End dial(Address address) throws IOException {
            End end = new End();
            end.link = (RemoteMemoryLink) port.dial(device, address, end);
            return end;
        }

        Adapter adapter() {
            return port.adapters().get(0);
        }
    }

    /** One end of a link. */
    static final class End implements LinkHandler {
        final ByteArrayOutputStream received = new ByteArrayOutputStream();
        RemoteMemoryLink link;
        End other;
        boolean isConnected;
        boolean isWritable = true;
        IOException failure;
        Runnable afterBytes = () -> {};

        @Override
        public void onConnected() {
            isConnected = true;
        }

        @Override
        public void onBytes(ByteBuffer bytes) {
            byte[] copy = new byte[bytes.remaining()];
            bytes.get(copy);
            received.writeBytes(copy);
            afterBytes.run();
        }

        @Override
        public void onWritable() {
            isWritable = true;
        }

        @Override
        public void onFailed(IOException cause) {
            failure = cause;
            link.close();
        }

        /** Writes as much as the link takes, and says whether that was all. */
        boolean offer(ByteBuffer bytes) {
            if (isWritable) {
                try {
                    link.write(bytes);
                    link.flush();
                } catch (IOException e) {
                    throw new UncheckedIOException(e);
                }
                isWritable = !bytes.hasRemaining();
            }
            return !bytes.hasRemaining();
        }
    }

    /** Opens a side with the settings of a node that does nothing else. */
    Side side(Function<NodeBuilder, ObservedIb> setUp) throws IOException {
        NodeBuilder builder = Weft.builder().set("progress", "manual").set("probe-timeout", "5m");
        ObservedIb provider = setUp.apply(builder);
        Node node = builder.open();
        nodes.add(node);
        Side side = new Side(node, provider.transport());
        sides.add(side);
        return side;
    }

    End connect(Side from, Side to, Binding binding) throws IOException {
        End end = from.dial(binding);
        until(() -> end.failure != null || (end.isConnected && !to.accepted.isEmpty()));
        if (end.failure != null) {
            throw end.failure;
        }
        end.other = to.accepted.remove();
        end.other.other = end;
        return end;
    }

    void until(BooleanSupplier condition) {
        long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(60);
        while (!condition.getAsBoolean()) {
            assertTrue(System.nanoTime() < deadline, "the awaited event did not come");
            if (pass() == 0) {
                LockSupport.parkNanos(200_000);
            }
        }
    }

    /** Runs the tasks and polls each side that is not stopped, and returns how much happened. */
    int pass() {
        int events = 0;
        for (Runnable task; (task = tasks.poll()) != null; events++) {
            task.run();
        }
        for (Side side : sides) {
            events += side.isStopped ? 0 : side.port.poll();
        }
        return events;
    }

    @Override
    public SelectionKey register(SelectableChannel channel, int interests, Consumer<SelectionKey> onReady) {
        throw new UnsupportedOperationException("the plugin has no channels");
    }

    @Override
    public void wake() {}

    @Override
    public void execute(Runnable task) {
        tasks.add(task);
    }

    @Override
    public void executeBlocking(Runnable task) {
        tasks.add(task);
    }

    @Override
    public long nanoTime() {
        return System.nanoTime() + skippedNanos;
    }

    @Override
    public void close() {
        sides.forEach(side -> side.port.close());
        nodes.forEach(Node::close);
    }
}
