package dev.weft.behaviour;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.Connection;
import dev.weft.ConnectionPath;
import dev.weft.Node;
import dev.weft.testkit.SoftRdma;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A connection between two nodes that several cables join. */
abstract class RailsFixture {
    static final long RATE = 20_000_000;
    static final int SIZE = 200_000;

    @RegisterExtension
    final World world = new World();

    Cables cables = new Cables(2, RATE);
    /** Set it before a node opens, to give the links remote memory. */
    SoftRdma rdma;

    Connection peer;

    void serve(String uri, String... settings) {
        world.server = node(settings);
        world.server.listen(uri, world.atServer);
    }

    /** Connects, to a new server with default settings unless there is one. */
    void connect(String... settings) {
        if (world.server == null) {
            serve(Cables.EVERYWHERE);
        }
        world.client = node(settings);
        peer = world.await(world.client.connect(Cables.EVERYWHERE, world.atClient));
    }

    private Node node(String... settings) {
        return world.node(
                List.of(rdma == null ? cables : rdma),
                Stream.concat(Stream.of("transports=cables"), Stream.of(settings))
                        .toArray(String[]::new));
    }

    Bulk upload(Bulk.Kind kind, int size, int depth) {
        return new Bulk(peer, world.accepted(), world.atServer, kind, size, depth);
    }

    Bulk upload() {
        return upload(Bulk.Kind.MESSAGES, SIZE, 8);
    }

    Bulk download() {
        return new Bulk(world.accepted(), peer, world.atClient, Bulk.Kind.MESSAGES, SIZE, 8);
    }

    static List<String> devicesOf(Connection connection) {
        ConnectionPath path = connection.path();
        return Stream.concat(Stream.of(path), path.rails().stream())
                .map(ConnectionPath::localDevice)
                .toList();
    }

    /** Returns the virtual milliseconds until both ends have so many lanes. */
    long awaitLanes(int count) {
        return world.until(() ->
                devicesOf(peer).size() == count && devicesOf(world.accepted()).size() == count);
    }

    /** Returns the bytes that complete in one virtual second. */
    long rateOf(Bulk bulk) {
        long before = bulk.bytes();
        world.run(1000);
        return bulk.bytes() - before;
    }

    /** Returns the longest time, in the next {@code millis}, in which nothing completes. */
    long longestPause(Bulk bulk, long millis) {
        long longest = 0;
        for (long spent = 0; spent < millis; ) {
            int before = bulk.completed;
            long pause = world.until(() -> bulk.completed > before);
            longest = Math.max(longest, pause);
            spent += pause;
        }
        return longest;
    }

    static void assertAtLeast(double least, long value) {
        assertTrue(value >= least, value + " is less than " + least);
    }

    static void assertAtMost(long most, long value) {
        assertTrue(value <= most, value + " is more than " + most);
    }

    @AfterEach
    void leaveNothingBehind() {
        world.stopped.clear();
        cables.all.forEach(Cable::plugIn);
        world.await(peer.close());
        world.run(2500);
        cables.all.forEach(Cable::assertTidy);
        assertEquals(0, rdma == null ? 0 : rdma.held, "exposures and windows after the close");
    }
}
