package dev.weft.shm;

import static dev.weft.shm.Loop.until;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.shm.Loop.End;
import dev.weft.spi.Binding;
import dev.weft.spi.TransportException;
import java.io.EOFException;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.net.BindException;
import java.net.ConnectException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@EnabledOnOs(OS.LINUX)
class ShmPortTest {
    private static final String NAME = "shm://server";

    @TempDir
    Path directory;

    private Loop server;
    private Loop client;
    private Binding binding;

    @BeforeEach
    void listen() throws IOException {
        server = new Loop(directory);
        client = new Loop(directory);
        binding = server.listen(NAME);
    }

    @AfterEach
    void nothingIsLeft() throws IOException {
        client.close();
        server.close();
        assertEquals(List.of(), entries());
        assertFalse(isMapped());
    }

    @Test
    void neitherAListenerNorALinkHasAName() throws IOException {
        assertEquals(List.of(), entries());
        connect();
        assertEquals(List.of(), entries());
        assertTrue(isMapped());
    }

    @Test
    void anInvitationIsPrivate() throws IOException {
        client.dial(NAME);
        Path folder = directory.resolve(entries().get(0));
        assertEquals("rwx------", PosixFilePermissions.toString(Files.getPosixFilePermissions(folder)));
        assertEquals(
                "rw-------", PosixFilePermissions.toString(Files.getPosixFilePermissions(folder.resolve("rings"))));
    }

    @Test
    void aNameHasOneListenerAtATime() throws IOException {
        assertThrows(BindException.class, () -> client.listen(NAME));
        connect();
        binding.close();
        assertThrows(ConnectException.class, () -> client.dial(NAME));
        client.listen(NAME);
    }

    @Test
    void aDialWaitsForASlowListenerAndIsRefusedOnceThatHasGone() throws IOException {
        End end = client.dial(NAME);
        client.now += client.port.nanosUntilDeadline();
        client.pass();
        assertNull(end.failure);

        binding.close();
        client.now += client.port.nanosUntilDeadline();
        client.pass();
        assertInstanceOf(ConnectException.class, end.failure);
        assertEquals(Long.MAX_VALUE, client.port.nanosUntilDeadline());
    }

    @Test
    void onlyASleepingPeerIsRung() throws IOException {
        End end = connect();
        end.link.write(ByteBuffer.allocate(1));
        assertFalse(server.port.arm());
        server.port.disarm();
        end.link.write(ByteBuffer.allocate(1));
        assertEquals(0, server.pass());
        until(() -> server.accepted.get(0).received.size() == 2, server);

        assertTrue(server.port.arm());
        end.link.write(ByteBuffer.allocate(1));
        assertEquals(1, server.pass());
        assertEquals(3, server.accepted.get(0).received.size());
    }

    @Test
    void aSleepingWriterIsRungWhenThereIsRoom() throws IOException {
        End end = connect();
        ByteBuffer bytes = ByteBuffer.allocate(1 << 20);
        end.link.write(bytes);
        assertTrue(client.port.arm());
        until(() -> server.accepted.get(0).received.size() == bytes.position(), server);
        assertEquals(1, client.pass());
        assertEquals(1, end.writables);
    }

    @Test
    void theLastBytesComeBeforeTheEnd() throws IOException {
        End end = connect();
        for (int i = 0; i < 200; i++) {
            end.link.write(ByteBuffer.allocate(10));
        }
        end.link.close();
        End peer = server.accepted.get(0);
        until(() -> peer.failure != null, server);
        assertInstanceOf(EOFException.class, peer.failure);
        assertEquals(2000, peer.received.size());
    }

    @Test
    void aLentBufferOutlivesAClosedPort() throws IOException {
        End end = connect();
        End peer = server.accepted.get(0);
        peer.beforeReading = server.port::close;
        end.link.write(ByteBuffer.wrap(new byte[] {1, 2, 3}));
        end.link.write(ByteBuffer.allocate(1));
        until(() -> end.failure != null, server, client);
        assertArrayEquals(new byte[] {1, 2, 3}, peer.received.toByteArray());
    }

    @Test
    void idleLinksAreNotPolledAndStillHear() throws IOException {
        List<End> ends = new ArrayList<>();
        for (int i = 0; i < 1000; i++) {
            ends.add(client.dial(NAME));
        }
        until(() -> ends.stream().allMatch(end -> end.connected), server, client);
        for (int round = 1; round <= 2; round++) {
            for (int i = 0; i < 1000; i++) {
                server.now += 1_000_000;
                server.port.poll();
            }
            assertEquals(8, server.port.polledLinks());
            for (End end : ends) {
                end.link.write(ByteBuffer.allocate(1));
            }
            int expected = round;
            until(() -> server.accepted.stream().allMatch(end -> end.received.size() == expected), server);
        }
    }

    @Test
    void aBusyWorkerListensForDoorbellsOnlyWhileSomeLinkIsNotPolled() throws IOException {
        for (int i = 0; i < 9; i++) {
            connect();
            server.now += ShmPort.SELECT_NANOS;
            assertFalse(server.port.needsSelect());
        }
        until(
                () -> {
                    server.now += 1_000_000;
                    return server.port.polledLinks() == 8;
                },
                server);
        assertTrue(server.port.needsSelect());
        assertFalse(server.port.needsSelect());
        server.now += ShmPort.SELECT_NANOS;
        assertTrue(server.port.needsSelect());
    }

    @Test
    void idleRingsGiveTheirMemoryBackWhereverTheyStopped() throws IOException {
        End end = connect();
        long resting = residentKiB();
        for (int extra = 0; extra < 64 * 1024; extra += 4000) {
            carry(end, 256 * 1024 + extra);
            assertTrue(residentKiB() > 100, "the ring has not grown");
            letTimePass(4, client, server);
            assertTrue(residentKiB() <= resting + 2 * Ring.RESTING_SIZE / 1024, residentKiB() + " KiB");
            assertEquals(Long.MAX_VALUE, client.port.nanosUntilDeadline());
            assertEquals(Long.MAX_VALUE, server.port.nanosUntilDeadline());
        }
    }

    @Test
    void peersThatStopWithGrownRingsTakeNothingFromABusyLink() throws IOException {
        try (Loop stopped = new Loop(directory)) {
            for (int i = 0; i < 4 * RingBudget.FULL_SIZE_RINGS; i++) {
                End end = stopped.dial(NAME);
                until(() -> end.connected, server, stopped);
                for (int lap = 0; lap < 3; lap++) {
                    end.link.write(ByteBuffer.allocate(64 * 1024));
                    server.pass();
                }
            }
            End end = connect();
            assertTrue(carry(end, 1 << 20) < Ring.RESTING_SIZE);
            letTimePass(2, server);
            assertTrue(carry(end, 1 << 20) > 32 * 1024);
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void ringsRestSmallerWhereEitherEndHasManyLinks(boolean atListener) throws IOException {
        try (Loop other = new Loop(directory)) {
            other.listen("shm://other");
            for (int i = 0; i < ShmTransport.ROOMY_LINKS; i++) {
                End end = atListener ? other.dial(NAME) : client.dial("shm://other");
                until(() -> end.connected, server, client, other);
                assertEquals(36 << 10, end.link.footprint());
            }
            End end = connect();
            assertEquals(12 << 10, end.link.footprint());
            assertEquals(
                    12 << 10,
                    server.accepted.get(server.accepted.size() - 1).link.footprint());
            assertTrue(carry(end, 1 << 20) > 32 * 1024, "the ring has not grown");
            letTimePass(4, client, server);
            assertTrue(carry(end, 5_000) < Ring.CROWDED_RESTING_SIZE, "the ring has not shrunk");
        }
    }

    @Test
    void sweepingDoesNotHideRoomFromAWaitingWriter() throws IOException {
        End end = connect();
        carry(end, 1 << 20);
        end.link.write(ByteBuffer.allocate(1 << 20));
        letTimePass(3, client);
        int before = end.writables;
        until(() -> end.writables > before, server, client);
    }

    @Test
    void scribblingFailsOnlyThatLink() throws IOException {
        End healthy = connect();
        End victim = client.dial(NAME);
        Path rings = directory.resolve(entries().get(0)).resolve("rings");
        try (RandomAccessFile file = new RandomAccessFile(rings.toFile(), "rw")) {
            until(() -> victim.connected, server, client);
            byte[] noise = new byte[(int) file.length()];
            new SplittableRandom(1).nextBytes(noise);
            file.write(noise);
        }
        until(() -> victim.failure != null && server.accepted.get(1).failure != null, server, client);
        assertTrue(victim.failure.getMessage().contains("corrupted"), victim.failure.toString());
        healthy.link.write(ByteBuffer.allocate(5));
        until(() -> server.accepted.get(0).received.size() == 5, server);
        assertNull(healthy.failure);
    }

    @Test
    void eitherEndRefusesPastItsLimitAndRecovers() throws IOException {
        try (Loop small = new Loop(directory, Ring.RESTING_SIZE, 1)) {
            small.listen("shm://small");
            End only = small.dial(NAME);
            until(() -> only.connected, small, server);
            assertThrows(TransportException.class, () -> small.dial(NAME));
            End refused = client.dial("shm://small");
            until(() -> refused.failure != null, small, client);
            assertTrue(refused.failure.getMessage().startsWith("the peer has reached shm.max-links"));
            only.link.close();
            End next = client.dial("shm://small");
            until(() -> next.connected, small, client);
        }
    }

    @Test
    void aListenerRemovesWhatADeadDiallerLeftAndNothingElse() throws IOException {
        long listenerId = ShmAddress.decode(binding.addresses().get(0)).listenerId();
        Files.createDirectory(directory.resolve("weft-notes"));
        Invitation live = new Invitation(directory, listenerId, 1, true);
        try (Claim claim = Claim.take(directory, 1)) {
            assertFalse(claim.hasRival());
            live.create();
            Invitation dead = new Invitation(directory, listenerId, 2, true);
            dead.create();
            until(() -> !Files.exists(dead.folder()), server);
            assertTrue(live.isOurs());
        }
        until(() -> !Files.exists(live.folder()), server);
        Files.delete(directory.resolve("weft-notes"));
    }

    private End connect() throws IOException {
        End end = client.dial(NAME);
        until(() -> end.connected, server, client);
        return end;
    }

    /** Moves {@code count} bytes over the newest link, and returns the most that one write took. */
    private int carry(End end, int count) throws IOException {
        End peer = server.accepted.get(server.accepted.size() - 1);
        ByteBuffer bytes = ByteBuffer.allocate(count);
        peer.received.reset();
        int most = 0;
        while (bytes.hasRemaining()) {
            int before = bytes.position();
            end.link.write(bytes);
            most = Math.max(most, bytes.position() - before);
            until(() -> peer.received.size() == bytes.position(), server, client);
        }
        return most;
    }

    private static void letTimePass(int sweeps, Loop... loops) throws IOException {
        for (int i = 0; i < sweeps; i++) {
            for (Loop loop : loops) {
                long sleep = loop.port.nanosUntilDeadline();
                assertTrue(sleep <= ShmPort.SWEEP_NANOS || sleep == Long.MAX_VALUE);
                loop.now += ShmPort.SWEEP_NANOS;
                loop.pass();
                loop.pass();
            }
        }
    }

    /** Returns the memory behind this test's rings, counted once for each end that has touched it. */
    private long residentKiB() throws IOException {
        return Pattern.compile(Pattern.quote(directory.toString()) + "(?s:.*?)\nRss: +(\\d+)")
                .matcher(Files.readString(Path.of("/proc/self/smaps")))
                .results()
                .mapToLong(match -> Long.parseLong(match.group(1)))
                .sum();
    }

    private List<String> entries() {
        return List.of(directory.toFile().list());
    }

    private boolean isMapped() throws IOException {
        return Files.readString(Path.of("/proc/self/maps")).contains(directory.toString());
    }
}
