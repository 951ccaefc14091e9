package dev.weft.core.datagram;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.spi.Binding;
import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.ListenRequest;
import dev.weft.spi.TransportException;
import java.io.EOFException;
import java.io.IOException;
import java.net.ConnectException;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.IntUnaryOperator;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class ReliablePortTest {
    private static final long MILLISECOND = 1_000_000;
    private static final long SECOND = 1_000 * MILLISECOND;

    private final SimulatedNetwork network = new SimulatedNetwork(1);
    private final ReliablePort listening = network.newPort(1500);
    private final ReliablePort dialling = network.newPort(1500);
    private final Talker acceptor = new Talker();
    private Binding binding;
    private Talker dialler;

    @BeforeEach
    void connect() throws IOException {
        binding = listening.listen(request("sim://sim0"), acceptor::accepted);
        dialler = dial();
        network.runFor(SECOND);
        assertTrue(dialler.isConnected && acceptor.isConnected);
        network.packets = 0;
    }

    private static ListenRequest request(String uri) {
        return new ListenRequest(Optional.of(URI.create(uri)), false, List.of(SimulatedNetwork.DEVICE));
    }

    private Talker dial() throws IOException {
        return dial(SimulatedNetwork.DEVICE);
    }

    private Talker dial(InterfaceDescription local) throws IOException {
        Talker talker = new Talker();
        talker.link = dialling.dial(local, binding.addresses().get(0), talker);
        return talker;
    }

    private long nanosToCarry(Talker from, Talker to, int size) {
        long start = network.elapsed();
        to.heard.reset();
        from.say(new byte[size]);
        assertTrue(network.runUntil(() -> to.heard.size() == size, 10 * SECOND));
        return network.elapsed() - start;
    }

    @Test
    void aLinkGoesOnWithAFewPacketsWhileTheNodeIsShortOfMemory() {
        long taken = network.memory.limit();
        network.memory.chargeLink(taken);
        network.loss = 0.05;
        long[] most = {0};
        dialler.say(new byte[300_000]);
        assertTrue(network.runUntil(
                () -> {
                    most[0] = Math.max(most[0], network.memory.used() - taken);
                    return acceptor.heard.size() == 300_000;
                },
                10 * SECOND));
        assertTrue(most[0] > 0 && most[0] <= 6 * 1500, "held " + most[0]);

        dialling.close();
        listening.close();
        assertEquals(taken, network.memory.used());
    }

    @Test
    void aRoundTripIsOnePacketEachWay() {
        for (int i = 0; i < 100; i++) {
            nanosToCarry(dialler, acceptor, 64);
            nanosToCarry(acceptor, dialler, 64);
        }
        assertEquals(200, network.packets);
    }

    @Test
    void oneByteInAPaddedFrameIsOneByte() {
        dialler.say(new byte[] {42});
        network.runFor(SECOND);
        assertEquals("*", acceptor.heard.toString(StandardCharsets.US_ASCII));
    }

    @Test
    void onlyTheLostPacketIsRepeatedAndWithoutATimeOut() {
        network.drops = packet -> network.packets == 3;
        assertEquals(3 * network.latencyNanos, nanosToCarry(dialler, acceptor, 20_000));
        network.runFor(SECOND);
        assertEquals(1, dialler.link.retransmits());
    }

    @Test
    void aLostLastPacketIsRepeatedWithinAMillisecond() {
        for (int i = 0; i < 20; i++) {
            nanosToCarry(dialler, acceptor, 64);
            nanosToCarry(acceptor, dialler, 64);
        }
        network.packets = 0;
        network.drops = packet -> network.packets == 1;
        assertTrue(nanosToCarry(dialler, acceptor, 64) < MILLISECOND);
    }

    @Test
    void aPathThatTurnsSlowCausesNoRepeats() {
        network.latencyNanos = 80 * MILLISECOND;
        nanosToCarry(dialler, acceptor, 1 << 20);
        assertEquals(0, dialler.link.retransmits());
    }

    @Test
    void theWindowOpensOnACleanPathAndClosesUnderLoss() {
        network.latencyNanos = MILLISECOND;
        nanosToCarry(dialler, acceptor, 4 << 20);
        long clean = nanosToCarry(dialler, acceptor, 4 << 20);
        network.loss = 0.05;
        nanosToCarry(dialler, acceptor, 4 << 20);
        long lossy = nanosToCarry(dialler, acceptor, 4 << 20);
        assertTrue(clean < 10 * MILLISECOND && lossy > 5 * clean, clean + " ns clean, " + lossy + " ns lossy");
    }

    @Test
    void aSilentPeerIsAskedRarelyAndNeverGivenUp() {
        network.loss = 1;
        dialler.say(new byte[1 << 20]);
        network.runFor(3600 * SECOND);
        assertNull(dialler.failure);
        assertFalse(dialler.hasSaidAll());
        assertTrue(network.packets < 5 * 3600, network.packets + " packets");
        network.loss = 0;
        assertTrue(network.runUntil(() -> acceptor.heard.size() == 1 << 20, SECOND));
    }

    @Test
    void lastWordsArriveBeforeTheEndEvenIfLostOnce() {
        network.drops = packet -> network.packets == 1;
        dialler.say(new byte[10]);
        dialler.link.close();
        network.runFor(SECOND);
        assertEquals(10, acceptor.heard.size());
        assertInstanceOf(EOFException.class, acceptor.failure);
        assertNull(dialler.failure);
        assertEquals(0, network.openLinks);
    }

    @Test
    void packetsOfAnEarlierLinkAreIgnored() throws IOException {
        List<byte[]> recorded = new ArrayList<>();
        network.drops = packet -> !recorded.add(packet);
        dialler.link.close();
        network.runFor(SECOND);
        Talker second = dial();
        nanosToCarry(second, acceptor, 5);
        second.link.close();
        network.runFor(SECOND);
        network.drops = packet -> false;
        nanosToCarry(dial(), acceptor, 7);

        acceptor.failure = null;
        recorded.forEach(packet -> network.endpoints.get(0).handler.onDatagram(ByteBuffer.wrap(packet)));
        network.runFor(60 * SECOND);
        assertEquals(7, acceptor.heard.size());
        assertNull(acceptor.failure);
    }

    private void openWithoutFollowingUp(int links, IntUnaryOperator source) {
        for (int id = 0; id < links; id++) {
            Packet opening = new Packet();
            opening.kind = Packet.OPEN;
            opening.flags = Packet.CHECKSUMMED;
            byte[] parameters =
                    new LinkParameters(id, 1500, true, SimulatedNetwork.addressOf(source.applyAsInt(id))).encode();
            ByteBuffer packet = ByteBuffer.allocate(100);
            opening.write(packet, parameters, parameters.length);
            network.endpoints.get(0).handler.onDatagram(packet);
        }
    }

    @Test
    void aBurstOfDialsPastTheHalfOpenLimitOnlyWaits() throws IOException {
        List<Talker> burst = new ArrayList<>();
        while (burst.size() < 2 * Multiplexer.MAX_HALF_OPEN) {
            burst.add(dial());
        }
        network.runFor(SECOND);
        assertTrue(burst.stream().allMatch(talker -> talker.isConnected && talker.failure == null));
        assertEquals(2 + 2 * burst.size(), network.openLinks);
    }

    @Test
    void oneSourceWithEveryHalfOpenLinkKeepsNobodyOut() throws IOException {
        openWithoutFollowingUp(Multiplexer.MAX_HALF_OPEN, id -> 99);
        Talker other = dial();
        assertTrue(network.runUntil(() -> other.isConnected, SECOND / 100));
    }

    @Test
    void aHalfOpenLinkGivesWayAfterASecond() throws IOException {
        openWithoutFollowingUp(Multiplexer.MAX_HALF_OPEN, id -> 99 + id);
        Talker late = dial();
        network.runFor(SECOND / 2);
        assertFalse(late.isConnected);
        assertTrue(network.runUntil(() -> late.isConnected, SECOND));
    }

    @Test
    void aChangedInterfaceGetsANewEndpointAndTheOldOneEndsWithItsLinks() throws IOException {
        InterfaceDescription jumbo =
                SimulatedNetwork.DEVICE.toBuilder().mtu(9000).build();
        dial(jumbo);
        assertEquals(Set.of(0, 1, 2), network.endpoints.keySet());
        nanosToCarry(dialler, acceptor, 64);
        dialler.link.close();
        network.runFor(SECOND);
        dial(jumbo);
        assertEquals(Set.of(0, 2), network.endpoints.keySet());
        dial(jumbo.toBuilder().addresses(List.of(SimulatedNetwork.addressOf(7))).build());
        assertEquals(Set.of(0, 2, 3), network.endpoints.keySet());
    }

    @Test
    void aPeerWithTinyPacketsCannotInflateTheSendWindow() {
        SendWindow window =
                new SendWindow(new SegmentPool(16 << 10, SimulatedNetwork.ampleMemory()), new RoundTrip(), 200, 0);
        int sent = 0;
        int held = 0;
        for (int roundTrip = 0; roundTrip < 10; roundTrip++) {
            held = 0;
            window.append(ByteBuffer.allocate(200));
            for (Segment due = window.due(false); due != null; due = window.due(false)) {
                window.onSent(due, sent++);
                held++;
                window.append(ByteBuffer.allocate(200));
            }
            window.acknowledge(sent, sent);
        }
        assertEquals(2 << 20, held * (16 << 10));
    }

    @Test
    void deadlinesArePutOffForOnlyOnePollAfterPackets() {
        Scheduler scheduler = new Scheduler(network, network::nanoTime);
        List<Long> attended = new ArrayList<>();
        scheduler.noLaterThan(
                new Scheduler.Entry() {
                    @Override
                    void attend(long now) {
                        attended.add(now);
                    }
                },
                0);
        scheduler.run(true);
        assertEquals(List.of(), attended);
        scheduler.run(true);
        assertEquals(List.of(0L), attended);
    }

    @Test
    void halfOpenLinksAreBoundedAndExpire() {
        openWithoutFollowingUp(3 * Multiplexer.MAX_HALF_OPEN, id -> 99);
        assertEquals(2 + Multiplexer.MAX_HALF_OPEN, network.openLinks);
        nanosToCarry(dialler, acceptor, 64);
        network.runFor(11 * SECOND);
        assertEquals(2, network.openLinks);
    }

    @Test
    void anEndedLinkLeavesNoDeadlineBehind() throws IOException {
        network.runFor(11 * SECOND);
        dial();
        assertTrue(network.runUntil(() -> network.openLinks == 4, SECOND));
        assertTrue(listening.nanosUntilDeadline() < Long.MAX_VALUE);
        binding.close();
        assertEquals(Long.MAX_VALUE, listening.nanosUntilDeadline());
    }

    @Test
    void anEndpointOutlivesItsBindingWhileItsLinksDo() throws IOException {
        binding.close();
        Talker late = dial();
        network.runFor(SECOND);
        assertInstanceOf(ConnectException.class, late.failure);
        nanosToCarry(dialler, acceptor, 64);
        dialler.link.close();
        network.runFor(SECOND);
        assertEquals(Set.of(1), network.endpoints.keySet());
    }

    @Test
    void aFailedEndpointFailsItsLinksAndIsReopened() throws IOException {
        IOException cause = new IOException("the adapter is gone");
        network.endpoints.get(1).handler.onFailed(cause);
        network.runFor(SECOND);
        assertSame(cause, dialler.failure);
        nanosToCarry(dial(), acceptor, 64);
        assertEquals(Set.of(0, 2), network.endpoints.keySet());
    }

    @Test
    void closingThePortTellsThePeerButNotTheHandler() {
        dialling.close();
        network.runFor(SECOND);
        assertNull(dialler.failure);
        assertInstanceOf(EOFException.class, acceptor.failure);
    }

    @Test
    void aListenerThatRestartsAtItsAddressResetsTheLink() throws IOException {
        assertARestartResets(0, dialler);
    }

    @Test
    void aDiallerThatRestartsAtItsAddressResetsTheLink() throws IOException {
        assertARestartResets(1, acceptor);
    }

    private void assertARestartResets(int endpoint, Talker survivor) throws IOException {
        network.endpoints.remove(endpoint);
        survivor.say(new byte[10]);
        network.runFor(5 * SECOND);
        assertNull(survivor.failure);

        network.nextEndpoint = endpoint;
        network.newPort(1500).listen(request("sim://sim0"), link -> new Talker().accepted(link));
        assertTrue(network.runUntil(() -> survivor.failure != null, SECOND));
        assertInstanceOf(EOFException.class, survivor.failure);
        assertEquals(1, network.openLinks, "only the dead process's link");
    }

    @Test
    void aCloseCountsOnlyWithBothIds() {
        ReliableLink link = (ReliableLink) dialler.link;
        tellDiallerOfClose(link.id(), link.peerId() ^ 1L << 40);
        tellDiallerOfClose(link.id() ^ 1L << 40, link.peerId());
        assertNull(dialler.failure);
        tellDiallerOfClose(link.id(), link.peerId());
        assertInstanceOf(EOFException.class, dialler.failure);
    }

    private void tellDiallerOfClose(long receiverId, long senderId) {
        Packet close = new Packet();
        close.kind = Packet.CLOSE;
        close.flags = Packet.CHECKSUMMED;
        close.connection = receiverId;
        ByteBuffer packet = ByteBuffer.allocate(100);
        close.write(packet, ByteBuffer.allocate(Long.BYTES).putLong(senderId).array(), Long.BYTES);
        network.endpoints.get(1).handler.onDatagram(packet);
        network.runFor(SECOND);
    }

    @Test
    void aListenerThatGivesUpOnAHalfOpenLinkRefusesNobody() throws IOException {
        boolean[] hasOpened = {false};
        network.drops = packet -> {
            int kind = packet[1] >> 4;
            boolean isDropped = kind == Packet.ACCEPT || (kind == Packet.OPEN && hasOpened[0]);
            hasOpened[0] = true;
            return isDropped;
        };
        Talker late = dial();
        network.runFor(11 * SECOND);
        assertNull(late.failure);
        network.drops = packet -> false;
        assertTrue(network.runUntil(() -> late.isConnected, SECOND));
    }

    @Test
    void anUnknownInterfaceIsRefusedWithTheUsableOnes() {
        TransportException refusal = assertThrows(
                TransportException.class, () -> listening.listen(request("sim://eth9"), acceptor::accepted));
        assertEquals("sim://eth9 names no usable interface. Remedy: name one of sim0", refusal.getMessage());
    }

    @Test
    void tinyPacketsAreRefused() {
        TransportException refusal = assertThrows(
                TransportException.class, () -> network.newPort(100).listen(request("sim://sim0"), acceptor::accepted));
        assertEquals("packets on sim0 carry only 100 bytes, and 256 are needed", refusal.reason());
    }
}
