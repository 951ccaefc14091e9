package dev.weft.behaviour;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.Connection;
import dev.weft.ErrorCode;
import dev.weft.Listener;
import dev.weft.Node;
import dev.weft.NodeAddress;
import dev.weft.spi.Address;
import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.Locality;
import dev.weft.spi.Port;
import dev.weft.spi.PortContext;
import dev.weft.spi.Reachability;
import dev.weft.spi.Transport;
import dev.weft.spi.TransportContext;
import dev.weft.spi.TransportProvider;
import dev.weft.testkit.MemoryTransport;
import java.io.IOException;
import java.net.URI;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Devices that come up without any sign in the kernel's files, so that a node's cached reading is wrong. */
class StaleInventoryTest {
    private static final String BOTH = "transports=two,one";

    @RegisterExtension
    final World world = new World();

    private final Switchable two = new Switchable(world.two);

    /** A transport whose device a test takes down and brings up. */
    private static final class Switchable implements TransportProvider {
        final AtomicInteger listings = new AtomicInteger();
        volatile boolean isUp;
        private final MemoryTransport real;

        Switchable(MemoryTransport real) {
            this.real = real;
        }

        @Override
        public String name() {
            return real.name();
        }

        @Override
        public Transport probe(TransportContext context) {
            Transport probed = real.probe(context);
            return new Transport() {
                @Override
                public List<InterfaceDescription> interfaces() throws IOException {
                    listings.incrementAndGet();
                    InterfaceDescription device = probed.interfaces().get(0);
                    return List.of(
                            isUp
                                    ? device
                                    : device.toBuilder().unusable("it is down").build());
                }

                @Override
                public List<Target> resolve(URI uri, List<InterfaceDescription> interfaces) throws IOException {
                    return interfaces.get(0).isUsable() ? probed.resolve(uri, interfaces) : List.of();
                }

                @Override
                public Port open(PortContext context) throws IOException {
                    return probed.open(context);
                }
            };
        }

        @Override
        public Reachability reach(InterfaceDescription local, Address remote, Locality locality) {
            return real.reach(local, remote, locality);
        }

        @Override
        public String format(Address address) {
            return real.format(address);
        }
    }

    private Node switchableNode(String... settings) {
        return world.node(List.of(world.one, two), settings);
    }

    /** Returns a client that has read its host while the device of {@code two} was down, which it no longer is. */
    private Node staleClient(String transports) {
        Node client = switchableNode(transports);
        client.describe();
        two.isUp = true;
        return client;
    }

    private String transportOf(Node client, String peer) {
        return world.await(client.connect(peer, world.atClient)).path().transport();
    }

    @Test
    void connectsDoNotListTheInterfaces() {
        two.isUp = true;
        Listener listener = switchableNode(BOTH).listen(World.URI, world.atServer);
        Node client = switchableNode(BOTH);
        for (int i = 0; i < 100; i++) {
            assertEquals(
                    "two",
                    transportOf(
                            client, i % 2 == 0 ? World.URI : listener.address().toString()));
        }
        // One for each node, and the rare one that falls due meanwhile.
        assertTrue(two.listings.get() < 10, two.listings + " listings");
    }

    @Test
    void aUriIsDialledByADeviceThatHasJustComeUp() {
        world.node(BOTH).listen("two://server", world.atServer);
        assertEquals("two", transportOf(staleClient("transports=two"), "two://server"));
    }

    @Test
    void aNodeAddressIsDialledByADeviceThatHasJustComeUp() {
        String address = world.serve(BOTH).address().toString();
        assertEquals("two", transportOf(staleClient("transports=two"), address));
    }

    @Test
    void aFirstLinkThatMayNotCarryMessagesLeadsToADeviceThatHasJustComeUp() {
        world.serve("transports=two");
        assertEquals("two", transportOf(staleClient(BOTH), World.URI));
    }

    @ParameterizedTest
    @ValueSource(strings = {"connect-timeout=10s", "connect-timeout=200ms"})
    void silenceOnTheCachedPathsDoesNotUseUpTheTime(String timeout) {
        String address = world.serve(BOTH).address().toString();
        Node client = switchableNode(BOTH, timeout);
        client.describe();
        two.isUp = true;
        world.one.faults().unplug();
        CompletableFuture<Connection> connect = client.connect(address, world.atClient);
        assertTrue(world.until(connect::isDone) < 400);
        assertEquals("two", connect.join().path().transport());
    }

    @Test
    void aFailureNamesWhatIsWrongNow() {
        String address = world.serve(BOTH).address().toString();
        two.isUp = true;
        Node client = switchableNode("transports=two", "connect-timeout=2s");
        assertEquals("two", transportOf(client, address));
        two.isUp = false;
        world.two.faults().unplug();
        world.failure(client.connect(address, world.atClient), ErrorCode.NO_PATH, "it is down");
    }

    @Test
    void aFailoverFindsADeviceThatHasJustComeUp() {
        world.serve(BOTH);
        Node client = switchableNode(BOTH);
        Connection connection = world.await(client.connect(World.URI, world.atClient));
        assertEquals("one", connection.path().transport());
        two.isUp = true;
        world.one.faults().unplug();
        connection.send(new byte[1]);
        assertTrue(world.until(() -> connection.path().transport().equals("two")) < 2000);
    }

    @Test
    void everyWorkerOffersATransportThatComesUpAndKeepsItWhileItsLinkIsDown() {
        Node server = switchableNode(BOTH, "workers=2");
        Listener listener = server.listen(World.URI, world.atServer);
        Node client = world.node(BOTH);
        assertEquals("one", transportOf(client, World.URI));

        two.isUp = true;
        server.describe();
        world.run(5);
        NodeAddress both = listener.address();
        assertEquals(2, both.entries().size());
        assertEquals(List.of("two", "two"), List.of(transportOf(client, World.URI), transportOf(client, World.URI)));
        assertEquals(
                2,
                world.atServer.opened.stream()
                        .skip(1)
                        .map(Connection::worker)
                        .distinct()
                        .count());

        two.isUp = false;
        server.describe();
        world.run(5);
        assertEquals(both, listener.address());
    }
}
