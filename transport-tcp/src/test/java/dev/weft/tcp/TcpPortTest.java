package dev.weft.tcp;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.mockito.ArgumentMatchers.any;
import static org.mockito.ArgumentMatchers.anyInt;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.when;

import dev.weft.spi.Address;
import dev.weft.spi.Binding;
import dev.weft.spi.BorrowingLink;
import dev.weft.spi.LinkHandler;
import dev.weft.spi.ListenRequest;
import dev.weft.spi.PortContext;
import dev.weft.spi.StreamLink;
import dev.weft.spi.TransportException;
import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.SocketException;
import java.net.StandardSocketOptions;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.channels.SelectableChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Drives one port by hand, against plain sockets on loopback. */
class TcpPortTest {
    private final List<Recorder> accepted = new ArrayList<>();
    private final List<SocketChannel> clients = new ArrayList<>();
    private Selector selector;
    private TcpTransport transport;
    private TcpPort port;
    private Binding binding;

    private static final class Recorder implements LinkHandler {
        final ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        StreamLink link;
        ByteBuffer target;
        IOException failure;
        boolean isWritable;

        @Override
        public void onConnected() {
            isWritable = true;
        }

        @Override
        public void onBytes(ByteBuffer received) {
            byte[] copy = new byte[received.remaining()];
            received.get(copy);
            bytes.writeBytes(copy);
        }

        @Override
        public void onWritable() {
            isWritable = true;
        }

        @Override
        public void onFailed(IOException cause) {
            failure = cause;
        }

        @Override
        public ByteBuffer receiveTarget() {
            return target != null && target.hasRemaining() ? target : null;
        }
    }

    @BeforeEach
    void open() throws IOException {
        selector = Selector.open();
        PortContext context = mock(PortContext.class);
        when(context.register(any(), anyInt(), any()))
                .then(call -> call.<SelectableChannel>getArgument(0)
                        .register(selector, call.<Integer>getArgument(1), call.getArgument(2)));
        transport = new FakeHost().device("lo", "127.0.0.1/8").transport(false);
        port = (TcpPort) transport.open(context);
        binding = listen("tcp://127.0.0.1:0", false);
    }

    @AfterEach
    void close() throws IOException {
        port.close();
        selector.close();
        clients.forEach(Sockets::close);
    }

    private Binding listen(String uri, boolean secondary) throws IOException {
        return port.listen(new ListenRequest(Optional.of(URI.create(uri)), secondary, transport.interfaces()), link -> {
            Recorder recorder = new Recorder();
            recorder.link = link;
            accepted.add(recorder);
            return recorder;
        });
    }

    @SuppressWarnings("unchecked")
    private void runUntil(BooleanSupplier done) throws IOException {
        long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(30);
        while (!done.getAsBoolean()) {
            assertTrue(System.nanoTime() - deadline < 0, "timed out");
            port.poll();
            selector.selectNow(key -> ((Consumer<SelectionKey>) key.attachment()).accept(key));
        }
    }

    private int connect() throws IOException {
        clients.add(SocketChannel.open(Addresses.decode(binding.addresses().get(0))));
        runUntil(() -> accepted.size() == clients.size());
        return clients.size() - 1;
    }

    private void deliver(int link, int times) throws IOException {
        for (int i = 0; i < times; i++) {
            int before = accepted.get(link).bytes.size();
            clients.get(link).write(ByteBuffer.allocate(1));
            runUntil(() -> accepted.get(link).bytes.size() > before);
        }
    }

    private int selectsIn(int passes) {
        int selects = 0;
        for (int i = 0; i < passes; i++) {
            port.poll();
            selects += port.needsSelect() ? 1 : 0;
        }
        return selects;
    }

    private long linksReadBySelector() {
        return selector.keys().stream()
                .filter(key -> (key.interestOps() & SelectionKey.OP_READ) != 0)
                .count();
    }

    @Test
    void aBusyLinkLeavesTheSelectorUntilTheWorkerSleeps() throws IOException {
        assertEquals(0, selectsIn(64));
        int link = connect();
        assertEquals(64, selectsIn(64));

        deliver(link, HotLink.READS_TO_HEAT + 2);
        assertEquals(0, linksReadBySelector());
        assertEquals(0, selectsIn(64));

        assertTrue(port.arm());
        assertEquals(1, linksReadBySelector());
        for (int i = 0; i < 2 * HotLink.READS_TO_HEAT; i++) {
            deliver(link, 1);
            assertEquals(1, linksReadBySelector());
            port.arm();
        }
    }

    @Test
    void otherLinksGetTheirTurnAndEndTheFavourOnceAsBusy() throws IOException {
        int busy = connect();
        int other = connect();
        deliver(busy, HotLink.READS_TO_HEAT);
        assertEquals(4, selectsIn(4 * HotLink.PASSES_PER_SELECT));

        deliver(other, 1);
        deliver(busy, 10);
        assertEquals(1, linksReadBySelector());

        for (int i = 0; i < 10; i++) {
            deliver(other, 1);
            deliver(busy, 1);
        }
        assertEquals(2, linksReadBySelector());
        assertEquals(64, selectsIn(64));
    }

    @Test
    void aHotLinkNoticesItsEnd() throws IOException {
        int link = connect();
        deliver(link, HotLink.READS_TO_HEAT);
        clients.get(link).close();
        runUntil(() -> accepted.get(link).failure != null);
        assertTrue(accepted.get(link).failure.getMessage().contains("closed the link"));
        assertEquals(1, selectsIn(64));
    }

    @Test
    void everyKindOfWriteSurvivesAFullSocketAndReadsFillTheTarget() throws IOException {
        byte[] data = new byte[24 << 20];
        new Random(1).nextBytes(data);
        int third = data.length / 3;
        ByteBuffer direct = ByteBuffer.allocateDirect(data.length).put(data);
        ByteBuffer heap = ByteBuffer.wrap(data, 0, third).asReadOnlyBuffer();
        ByteBuffer head = direct.slice(third, third);
        ByteBuffer body = direct.slice(2 * third, third);
        Recorder sender = new Recorder();
        BorrowingLink link = (BorrowingLink)
                port.dial(transport.interfaces().get(0), binding.addresses().get(0), sender);
        runUntil(() -> accepted.size() == 1);
        Recorder receiver = accepted.get(0);
        receiver.target = ByteBuffer.allocateDirect(third + 1);

        while (body.hasRemaining()) {
            runUntil(() -> sender.isWritable);
            sender.isWritable = false;
            link.write(heap);
            if (!heap.hasRemaining()) {
                link.writeBorrowed(head, body);
            }
        }
        runUntil(() -> receiver.target.position() + receiver.bytes.size() == data.length);

        assertEquals(ByteBuffer.wrap(data, 0, third + 1), receiver.target.flip());
        assertArrayEquals(Arrays.copyOfRange(data, third + 1, data.length), receiver.bytes.toByteArray());
        assertEquals(link.localAddress(), receiver.link.remoteAddress());
        assertEquals("lo", receiver.link.localDevice());
    }

    @Test
    void aResolvedAddressEqualsTheOfferedOne() throws IOException {
        assertTrue(binding.isUriDialable());
        Address resolved = transport
                .resolve(binding.uri().orElseThrow(), transport.interfaces())
                .get(0)
                .remote();
        assertArrayEquals(binding.addresses().get(0).bytes(), resolved.bytes());
    }

    @Test
    void aPortInUseIsNamedUnlessAnotherWorkerHoldsIt() throws IOException {
        URI uri = binding.uri().orElseThrow();
        TransportException failure = assertThrows(TransportException.class, () -> listen(uri.toString(), false));
        assertTrue(failure.reason().contains(uri.getAuthority()), failure.reason());
        assertFalse(failure.remedy().isEmpty());
        assertNotEquals(binding.addresses(), listen(uri.toString(), true).addresses());
    }

    @Test
    void aRefusalNamesTheAddress() throws IOException {
        SocketChannel notListening =
                SocketChannel.open().bind(new InetSocketAddress(Addresses.parseLiteral("127.0.0.1"), 0));
        clients.add(notListening);
        InetSocketAddress address = (InetSocketAddress) notListening.getLocalAddress();
        Recorder dialler = new Recorder();
        port.dial(
                transport.interfaces().get(0), Addresses.encode("", address.getAddress(), address.getPort()), dialler);
        runUntil(() -> dialler.failure != null);
        String message = dialler.failure.getMessage();
        assertTrue(message.contains("127.0.0.1:" + address.getPort() + ": connection refused"), message);
        assertTrue(has(dialler.failure, ConnectException.class));
        assertEquals(1, selectsIn(64));
    }

    private static boolean has(Throwable failure, Class<?> cause) {
        return Stream.iterate(failure, Objects::nonNull, Throwable::getCause).anyMatch(cause::isInstance);
    }

    private IOException writeUntilItFails(StreamLink link) {
        return assertThrows(IOException.class, () -> {
            for (int i = 0; i < 1_000_000; i++) {
                link.write(ByteBuffer.allocate(1));
            }
        });
    }

    @Test
    void aCloseOrAResetIsThePeersDoingWhetherAReadOrAWriteMeetsIt() throws IOException {
        for (int linger : new int[] {-1, 0}) {
            for (boolean writes : new boolean[] {false, true}) {
                int link = connect();
                Recorder end = accepted.get(link);
                clients.get(link)
                        .setOption(StandardSocketOptions.SO_LINGER, linger)
                        .close();
                if (writes) {
                    IOException failure = writeUntilItFails(end.link);
                    assertTrue(has(failure, EOFException.class), failure::toString);
                }
                runUntil(() -> end.failure != null);
                assertTrue(has(end.failure, EOFException.class), end.failure::toString);
            }
        }
    }

    @Test
    void timeOutsAndLocalErrorsSayNothingOfThePeer() throws IOException {
        InetSocketAddress peer = Addresses.decode(binding.addresses().get(0));
        for (String words : List.of("Connection timed out", "No route to host", "Software caused connection abort")) {
            assertFalse(has(Failures.ofLink(peer, new SocketException(words)), EOFException.class), words);
        }
        TransportException failure =
                Failures.ofDial(transport.interfaces().get(0), peer, new ConnectException("Connection timed out"));
        assertFalse(has(failure, ConnectException.class));
        assertTrue(failure.remedy().contains("the peer's host is up"), failure.remedy());
    }
}
