package dev.weft.usnic.transport;

import static org.junit.jupiter.api.Assertions.*;

import com.sun.jna.NativeLibrary;
import com.sun.jna.Pointer;
import com.sun.management.ThreadMXBean;
import dev.weft.linux.Libc;
import dev.weft.spi.Address;
import dev.weft.spi.DatagramEndpoint;
import dev.weft.spi.DatagramHandler;
import dev.weft.spi.DatagramLink;
import dev.weft.spi.DatagramPort;
import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.PortContext;
import dev.weft.spi.Transport;
import dev.weft.spi.TransportException;
import dev.weft.usnic.Tools;
import dev.weft.usnic.UsnicDevice;
import dev.weft.usnic.UsnicDevices;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.nio.channels.SelectableChannel;
import java.nio.channels.SelectionKey;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Queue;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Drives endpoints on loopback, through the system's libfabric and the test provider, which aborts on a broken rule. */
class EndpointTest implements PortContext {
    private static final int FI_EIO = 5;
    private static final int FI_ECRC = 264;
    private static final int FUNCTIONS = 58;
    private static NativeLibrary fake;

    private final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();
    private final Semaphore wakes = new Semaphore(0);
    private final FakeHost host = new FakeHost(Path.of("/no/such/root"), false);
    private Transport transport;
    private DatagramPort port;
    private InterfaceDescription local;
    private boolean maySleep = true;

    @BeforeAll
    static void buildProvider() throws Exception {
        Path folder = Files.createDirectories(Path.of("target/test-provider").toAbsolutePath());
        Tools.compile(Tools.SOURCES.resolve("build").toString(), folder.toString());
        Libc.setenv("FI_PROVIDER_PATH", folder.toString(), 1);
        fake = NativeLibrary.getInstance(folder.resolve("libusnic-fi.so").toString());
    }

    private static Pointer knob(String name) {
        return fake.getGlobalVariableAddress("fake_" + name);
    }

    private void openPort(String provider) throws IOException {
        host.values.put("usnic.provider", provider);
        host.devices.add(FakeHost.Device.up("lo", 65_536, OptionalInt.empty(), "127.0.0.1/8"));
        transport = new UsnicProvider().probe(host);
        local = transport.interfaces().stream()
                .filter(InterfaceDescription::isUsable)
                .findFirst()
                .orElseThrow();
        port = (DatagramPort) transport.open(this);
        knob("memlock").setLong(0, Long.MAX_VALUE);
        knob("functions").setInt(0, FUNCTIONS);
    }

    @AfterEach
    void everyObjectIsGivenBack() {
        List.of("no_interrupts", "arp_pending", "silence_pending")
                .forEach(name -> knob(name).setInt(0, 0));
        if (port != null) {
            port.close();
        }
        await(() -> knob("open_objects").getInt(0) == 0);
        assertEquals(0, knob("locked").getLong(0));
    }

    private void await(BooleanSupplier condition) {
        long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(60);
        while (!condition.getAsBoolean()) {
            assertTrue(System.nanoTime() < deadline, "timed out");
            for (Runnable task = tasks.poll(); task != null; task = tasks.poll()) {
                task.run();
            }
            if (port == null || port.poll() == 0) {
                LockSupport.parkNanos(100_000);
            }
        }
    }

    private class Peer implements DatagramHandler {
        final List<byte[]> packets = new ArrayList<>();
        final DatagramEndpoint endpoint;
        IOException failure;

        Peer() throws IOException {
            endpoint = port.open(local, Optional.empty(), this);
        }

        @Override
        public void onDatagram(ByteBuffer packet) {
            byte[] copy = new byte[packet.remaining()];
            packet.get(copy);
            packets.add(copy);
        }

        @Override
        public void onFailed(IOException cause) {
            failure = cause;
        }

        DatagramLink linkTo(Peer other) throws IOException {
            return endpoint.linkTo(other.endpoint.address());
        }
    }

    private static void send(DatagramLink link, byte... bytes) throws IOException {
        link.claim().put(bytes);
        link.commit(bytes.length);
    }

    private static Address addressOf(String ip) {
        return new UsnicAddress(FakeHost.ip(ip), 9, 0).on("");
    }

    @ParameterizedTest
    @ValueSource(strings = {"usnic", "udp", "sockets"})
    void carriesTheSmallestAndTheLargestPacket(String provider) throws IOException {
        openPort(provider);
        Peer from = new Peer();
        Peer to = new Peer();
        DatagramLink link = from.linkTo(to);
        byte[] largest = new byte[from.endpoint.maxDatagramSize()];
        new Random(1).nextBytes(largest);

        send(link, (byte) 7);
        send(link, largest);
        await(() -> to.packets.size() == 2);

        assertEquals(Map.of("usnic", 8972, "udp", 1472, "sockets", 65_507).get(provider), largest.length);
        assertArrayEquals(new byte[][] {{7}, largest}, to.packets.toArray());
    }

    @Test
    void aBusyProviderDelaysPacketsButNeitherDropsNorReordersThem() throws IOException {
        openPort("usnic");
        Peer to = new Peer();
        DatagramLink link = new Peer().linkTo(to);
        send(link, (byte) 0);
        await(() -> to.packets.size() == 1);

        for (int number = 1; number < 200; number++) {
            send(link, (byte) number);
        }
        await(() -> to.packets.size() == 200);

        IntStream.range(0, 200)
                .forEach(number -> assertEquals((byte) number, to.packets.get(number)[0]));
    }

    @ParameterizedTest
    @ValueSource(strings = {"usnic", "udp"})
    void theDataPathAllocatesNothing(String provider) throws IOException {
        openPort(provider);
        int[] received = {0};
        Peer peer = new Peer() {
            @Override
            public void onDatagram(ByteBuffer packet) {
                received[0]++;
            }
        };
        DatagramLink link = peer.linkTo(peer);
        send(link, (byte) 0);
        await(() -> received[0] == 1);
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        long least = Long.MAX_VALUE;

        // Classes load in the first round, and some rounds meet an error completion.
        for (int round = 0; round < 10; round++) {
            long before = threads.getCurrentThreadAllocatedBytes();
            for (int i = 0; i < 200; i++) {
                link.claim().putLong(i);
                link.commit(Long.BYTES);
                port.poll();
                port.poll();
                port.arm();
                port.disarm();
            }
            least = Math.min(least, threads.getCurrentThreadAllocatedBytes() - before);
        }

        assertEquals(0, least);
        await(() -> received[0] > 1990);
    }

    @ParameterizedTest
    @ValueSource(strings = {"usnic", "udp"})
    void aPacketEndsEverySleep(String provider) throws Exception {
        openPort(provider);
        Peer to = new Peer();
        DatagramLink link = new Peer().linkTo(to);
        send(link, (byte) 0);
        for (int sent = 1; sent <= 3; sent++) {
            int expected = sent;
            await(() -> to.packets.size() == expected && port.arm());
            assertEquals(Long.MAX_VALUE, port.nanosUntilDeadline());
            wakes.drainPermits();
            assertTrue(port.arm());

            send(link, (byte) 1);

            assertTrue(wakes.tryAcquire(60, TimeUnit.SECONDS));
            assertFalse(port.arm());
            port.disarm();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"udp", "usnic"})
    void aWorkerThatAlwaysSpinsTakesNoDescriptor(String provider) throws IOException {
        maySleep = false;
        openPort(provider);
        Peer peer = new Peer();
        assertTrue(((UsnicEndpoint) peer.endpoint).waitDescriptor().isEmpty());
        send(peer.endpoint.linkTo(peer.endpoint.address()), (byte) 1);
        await(() -> peer.packets.size() == 1);
    }

    @Test
    void aDeviceWithoutInterruptsIsPolled() throws IOException {
        knob("no_interrupts").setInt(0, 1);
        openPort("usnic");
        Peer peer = new Peer();
        send(peer.linkTo(peer), (byte) 1);
        await(() -> peer.packets.size() == 1);

        assertTrue(port.arm());
        assertEquals(1_000_000, port.nanosUntilDeadline());
    }

    @Test
    void aSlowResolutionBlocksNeitherTheWorkerNorOtherLinks() throws IOException {
        openPort("usnic");
        Peer from = new Peer();
        Peer known = new Peer();
        Peer slow = new Peer();
        DatagramLink resolved = from.linkTo(known);
        send(resolved, (byte) 1);
        await(() -> known.packets.size() == 1);
        knob("arp_pending").setInt(0, 1);

        try (DatagramLink pending = from.linkTo(slow)) {
            for (int i = 0; i < 100; i++) {
                send(pending, (byte) i);
            }
        }
        send(resolved, (byte) 2);
        await(() -> known.packets.size() == 2);
        assertEquals(0, slow.packets.size());

        knob("arp_pending").setInt(0, 0);
        await(() -> slow.packets.size() == 4);
    }

    @Test
    void anEndpointClosesWhileAResolutionIsUnderWay() throws IOException {
        openPort("usnic");
        Peer peer = new Peer();
        knob("arp_pending").setInt(0, 1);
        DatagramLink link = peer.linkTo(peer);
        send(link, (byte) 1);

        peer.endpoint.close();

        assertThrows(IOException.class, link::claim);
        assertThrows(IOException.class, () -> peer.linkTo(peer));
        link.close();
        peer.endpoint.close();
    }

    @Test
    void closedLinksLeaveTheAddressVector() throws IOException {
        openPort("usnic");
        Peer peer = new Peer();
        int objects = knob("open_objects").getInt(0);
        DatagramLink first = peer.linkTo(peer);
        DatagramLink second = peer.linkTo(peer);

        first.close();
        first.close();
        send(second, (byte) 1);
        await(() -> peer.packets.size() == 1);
        await(() -> knob("open_objects").getInt(0) == objects + 1);
        send(second, (byte) 2);
        second.close();

        await(() -> knob("open_objects").getInt(0) == objects);
    }

    @Test
    void theProviderSaysWhichPeersItCannotReach() throws IOException {
        openPort("usnic");
        DatagramEndpoint endpoint = new Peer().endpoint;

        assertLinesMatch(
                List.of("the usnic provider finds no route from usnic_0 to 127.9.0.1. Remedy: .*"),
                List.of(awaitFailure(endpoint.linkTo(addressOf("127.9.0.1")))));
        assertEquals(
                "usnic_0 cannot resolve 127.1.0.1. Remedy: check that the peer is up and answers ARP",
                awaitFailure(endpoint.linkTo(addressOf("127.1.0.1"))));
    }

    @Test
    void silentPeersHoldUpNoOtherLink() throws IOException {
        openPort("usnic");
        Peer from = new Peer();
        knob("silence_pending").setInt(0, 1);
        List<DatagramLink> silent = new ArrayList<>();
        for (int i = 1; i <= 50; i++) {
            silent.add(from.endpoint.linkTo(addressOf("127.1.0." + i)));
        }

        Peer to = new Peer();
        send(from.linkTo(to), (byte) 1);
        await(() -> to.packets.size() == 1);

        for (DatagramLink link : silent) {
            assertNotNull(link.claim());
        }
        knob("silence_pending").setInt(0, 0);
        silent.forEach(link -> assertTrue(awaitFailure(link).contains("cannot resolve")));
    }

    private String awaitFailure(DatagramLink link) {
        AtomicReference<String> failure = new AtomicReference<>();
        await(() -> {
            try {
                send(link, (byte) 1);
            } catch (IOException e) {
                failure.set(e.getMessage());
            }
            return failure.get() != null;
        });
        return failure.get();
    }

    @Test
    void aFailedSendEndsItsLinkAndNoMore() throws IOException {
        openPort("usnic");
        Peer from = new Peer();
        Peer to = new Peer();
        knob("send_error").setInt(0, FI_EIO);

        assertEquals("a send failed: Input/output error", awaitFailure(from.linkTo(to)));

        send(from.linkTo(to), (byte) 2);
        await(() -> to.packets.stream().anyMatch(packet -> packet[0] == 2));
        assertNull(from.failure);
    }

    @Test
    void damagedPacketsAreDroppedAndOtherErrorsEndTheEndpoint() throws IOException {
        host.values.put("usnic.receive-depth", 2);
        openPort("usnic");
        Peer to = new Peer();
        DatagramLink link = new Peer().linkTo(to);
        for (int i = 0; i < 5; i++) {
            knob("receive_error").setInt(0, FI_ECRC);
            send(link, (byte) 1);
            await(() -> knob("receive_error").getInt(0) == 0);
        }
        send(link, (byte) 2);
        await(() -> to.packets.size() == 1);
        assertEquals(2, to.packets.get(0)[0]);

        knob("receive_error").setInt(0, FI_EIO);
        send(link, (byte) 3);
        await(() -> to.failure != null);

        assertEquals("usnic_0: a receive failed: Input/output error", to.failure.getMessage());
    }

    @Test
    void aHandlerMayCloseThePortAndGoOnReadingItsPacket() throws IOException {
        openPort("usnic");
        Peer peer = new Peer() {
            @Override
            public void onDatagram(ByteBuffer packet) {
                port.close();
                super.onDatagram(packet);
            }
        };
        DatagramLink link = peer.linkTo(peer);
        send(link, (byte) 1);
        send(link, (byte) 2);

        await(() -> !peer.packets.isEmpty());

        assertArrayEquals(new byte[][] {{1}}, peer.packets.toArray());
    }

    @Test
    void aRefusedPortLeavesNothingOpen() throws IOException {
        openPort("usnic");
        Peer first = new Peer();
        String taken = assertThrows(IOException.class, () -> port.open(local, first.endpoint.uri(), first))
                .getMessage();
        assertTrue(taken.contains("Address already in use"), taken);
    }

    @Test
    void eachStepThatLocksMemoryCanFailAndLeavesNothingOpen() throws IOException {
        host.values.put("usnic.send-depth", 2);
        host.values.put("usnic.receive-depth", 2);
        openPort("usnic");
        Set<String> calls = new TreeSet<>();

        for (long limit = 0; ; limit += 4096) {
            knob("memlock").setLong(0, limit);
            try {
                new Peer().endpoint.close();
                break;
            } catch (IOException e) {
                calls.add(e.getMessage().replaceFirst(".*(fi_\\w+).*", "$1"));
                assertEquals(0, knob("open_objects").getInt(0));
            }
        }

        assertEquals(Set.of("fi_mr_reg", "fi_ep_bind", "fi_enable"), calls);
    }

    @Test
    void theRingsAreNoLargerThanTheDepths() throws IOException {
        host.values.put("usnic.send-depth", 16);
        host.values.put("usnic.receive-depth", 32);
        openPort("usnic");

        new Peer().endpoint.address();

        assertEquals(480 * 1024, knob("locked").getLong(0));
    }

    @Test
    void endpointsShareAVirtualFunctionAsFarAsItsQueuesGo() throws IOException {
        openPort("usnic");
        knob("functions").setInt(0, 2);
        List<Peer> peers = new ArrayList<>();
        for (int i = 0; i < 6; i++) {
            peers.add(new Peer());
        }

        String remedy = assertThrows(TransportException.class, Peer::new).remedy();
        assertTrue(remedy.contains("give the vNIC more usNICs"), remedy);

        peers.get(0).endpoint.close();
        send(new Peer().linkTo(peers.get(5)), (byte) 1);
        await(() -> peers.get(5).packets.size() == 1);
    }

    @Test
    void workersOpenResolveAndCloseAtOnceEvenIfInterrupted() throws Exception {
        openPort("usnic");
        Peer peer = new Peer();
        Callable<Boolean> worker = () -> {
            try (DatagramPort own = (DatagramPort) transport.open(this)) {
                Thread.currentThread().interrupt();
                for (int i = 0; i < 10; i++) {
                    try (DatagramEndpoint endpoint = own.open(local, Optional.empty(), peer)) {
                        endpoint.linkTo(peer.endpoint.address());
                    }
                }
                return Thread.interrupted();
            }
        };

        ExecutorService workers = Executors.newFixedThreadPool(4);
        try {
            for (Future<Boolean> stillInterrupted : workers.invokeAll(Collections.nCopies(4, worker))) {
                assertTrue(stillInterrupted.get());
            }
        } finally {
            workers.shutdown();
        }
    }

    @Test
    void describingDevicesFreesWhatTheCallerOwns() throws IOException {
        long before = fake.getFunction("fake_mapped_bytes").invokeLong(new Object[0]);

        assertEquals(
                List.of("usnic_0", "usnic_2", "usnic_10"),
                UsnicDevices.list().stream().map(UsnicDevice::name).toList());

        long leaked = fake.getFunction("fake_mapped_bytes").invokeLong(new Object[0]) - before;
        assertTrue(leaked < 32 << 20, leaked + " bytes");
    }

    @Override
    public SelectionKey register(SelectableChannel channel, int interests, Consumer<SelectionKey> onReady) {
        throw new UnsupportedOperationException();
    }

    @Override
    public boolean maySleep() {
        return maySleep;
    }

    @Override
    public void wake() {
        wakes.release();
    }

    @Override
    public void execute(Runnable task) {
        tasks.add(task);
    }

    @Override
    public void executeBlocking(Runnable task) {
        throw new UnsupportedOperationException();
    }

    @Override
    public long nanoTime() {
        return System.nanoTime();
    }
}
