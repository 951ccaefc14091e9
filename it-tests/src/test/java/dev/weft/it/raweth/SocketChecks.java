package dev.weft.it.raweth;

import static org.junit.jupiter.api.Assertions.*;

import com.sun.management.ThreadMXBean;
import dev.weft.raweth.flow.Field;
import dev.weft.raweth.flow.FlowRule;
import dev.weft.raweth.frame.Frame;
import dev.weft.raweth.frame.FrameBuilder;
import dev.weft.raweth.io.Backend;
import dev.weft.raweth.io.FrameHandler;
import dev.weft.raweth.io.FrameSocket;
import dev.weft.raweth.io.Sleep;
import dev.weft.raweth.packet.PacketBackend;
import dev.weft.raweth.text.IpText;
import dev.weft.raweth.verbs.Adapter;
import dev.weft.raweth.verbs.VerbsBackend;
import dev.weft.spi.TransportException;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.ShrinkingMode;

/** Sends frames from a0, and compares what a socket on b0 delivers with what the plain matcher selects. */
class SocketChecks {
    private static final Backend PACKET = new PacketBackend();
    private static final Backend VERBS = new VerbsBackend(
            Site.B.host(),
            System.getProperty("weft.raweth.verbs-library"),
            Adapter.parseAll(List.of("b0=double_b0:1")));
    private static final FrameSocket SENDER = Site.A.open(PACKET, "a0");
    private static final long LAST_MAC = 0x06FF_FFFF_FFFFL;

    private int takenFromQueue;

    @Property(tries = 40, seed = "1", shrinking = ShrinkingMode.OFF)
    void theKernelsFilterAgreesWithThePlainMatcher(@ForAll long seed) throws IOException {
        Samples samples = new Samples(seed);
        List<byte[]> frames = IntStream.range(0, 400)
                .mapToObj(i -> i % 2 == 0 ? samples.frame() : samples.damagedFrame())
                .toList();
        int delivered = check(PACKET, rulesFor(samples, frames, 6, 3, true), frames);
        assertEquals(delivered, takenFromQueue, "frames that the kernel passed");
    }

    @Property(tries = 30, seed = "1", shrinking = ShrinkingMode.OFF)
    void flowSpecificationsAgreeWithThePlainMatcher(@ForAll long seed) throws IOException {
        Samples samples = new Samples(seed);
        List<byte[]> frames = Stream.generate(samples::frame).limit(150).toList();
        check(VERBS, rulesFor(samples, frames, 6, 3, false), frames);
    }

    @Property(tries = 2, seed = "1", shrinking = ShrinkingMode.OFF)
    void moreRulesThanAFilterHoldsStillAgree(@ForAll long seed) throws IOException {
        Samples samples = new Samples(seed);
        List<byte[]> frames = Stream.generate(samples::frame).limit(1600).toList();
        int delivered = check(PACKET, rulesFor(samples, frames, 1100, 1, true), frames);
        assertTrue(delivered < takenFromQueue, "the kernel should not have decided alone");
    }

    @Example
    void theKernelAloneTellsAThousandIpv6FlowsApart() throws IOException {
        FrameBuilder builder = new FrameBuilder().ip(IpText.parse("2001:db8::1"), IpText.parse("2001:db8::2"));
        List<FlowRule> rules = IntStream.range(0, 1024)
                .mapToObj(
                        i -> FlowRule.parse("src-ip6 2001:db8::1 dst-ip6 2001:db8::2 src-port " + i + " dst-port " + i))
                .toList();
        List<byte[]> frames = IntStream.range(0, 1500)
                .mapToObj(i -> build(builder.udp(i, i), 10))
                .toList();
        assertEquals(1024, check(PACKET, rules, frames));
        assertTrue(takenFromQueue == 1024 || isFilterMemoryScarce(), takenFromQueue + " frames passed");
    }

    private static boolean isFilterMemoryScarce() throws IOException {
        Path limit = Path.of("/proc/sys/net/core/optmem_max");
        // Kernels that have the small default do not show it inside a namespace.
        return !Files.exists(limit)
                || Integer.parseInt(Files.readAllLines(limit).get(0)) < 65_536;
    }

    @Example
    void rulesPastTheLimitAreRefusedAndNoneOfThemIsAdded() throws IOException {
        for (Backend backend : List.of(PACKET, VERBS)) {
            int tooMany = backend == PACKET ? FrameSocket.MAX_RULES + 1 : 6000;
            List<FlowRule> rules = IntStream.range(0, tooMany)
                    .mapToObj(i -> FlowRule.ANY.with(Field.SOURCE_MAC, i))
                    .toList();
            try (FrameSocket socket = Site.B.open(backend, "b0")) {
                String refusal = assertThrows(TransportException.class, () -> socket.addRules(rules))
                        .getMessage();
                assertTrue(refusal.contains(backend == PACKET ? "at most 8192" : "refused the rule 'src-mac"), refusal);
                assertEquals(List.of(), exchange(socket, List.of(build(new FrameBuilder().macs(1, 2), 50))));
            }
        }
    }

    @Example
    void aOneBytePayloadIsFoundInItsPaddedFrame() throws IOException {
        try (FrameSocket socket = Site.B.open(PACKET, "b0")) {
            socket.addRules(List.of(FlowRule.ANY));
            byte[] frame = HexFormat.of()
                    .parseHex(exchange(socket, List.of(build(new FrameBuilder(), 1)))
                            .get(0));
            assertEquals(60, frame.length);
            assertEquals(1, new Frame().wrap(ByteBuffer.wrap(frame), 0, 60).payloadLength());
        }
    }

    @Example
    void loneFramesAndBatchesKeepTheirOrderAroundTheRing() throws IOException {
        Random random = new Random(1);
        List<Integer> received = new ArrayList<>();
        FrameHandler handler = (buffer, at, length) -> received.add(buffer.getInt(at + length - Integer.BYTES));
        int sent = 0;
        try (FrameSocket socket = Site.B.open(PACKET, "b0")) {
            socket.addRules(List.of(FlowRule.ANY.with(Field.SOURCE_MAC, LAST_MAC)));
            FrameBuilder builder = new FrameBuilder().macs(LAST_MAC, LAST_MAC);
            while (sent < 10_000) {
                for (int left = 1 + random.nextInt(3); left > 0; left--) {
                    ByteBuffer room = SENDER.claim();
                    int start = room.position();
                    int length = builder.build(room, start, 46 + random.nextInt(1000));
                    room.putInt(start + length - Integer.BYTES, sent++);
                    SENDER.commit(length);
                }
                assertTrue(SENDER.flush());
                for (int waits = 0; received.size() < sent; waits++) {
                    assertTrue(waits < 600, "a frame did not arrive");
                    new Sleep(socket).untilFrame(100);
                    socket.poll(handler);
                }
            }
        }
        assertEquals(IntStream.range(0, sent).boxed().toList(), received);
    }

    @Example
    void sendingAndReceivingAllocateNothing() throws IOException {
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        FrameBuilder builder = new FrameBuilder()
                .vlan(5, 1, false)
                .ip(IpText.parse("192.0.2.1"), IpText.parse("192.0.2.2"))
                .udp(1, 2);
        Frame frame = new Frame();
        FrameHandler handler = (buffer, at, length) ->
                assertTrue(frame.wrap(buffer, at, length).isIntact());
        for (Backend backend : List.of(PACKET, VERBS)) {
            try (FrameSocket socket = Site.B.open(backend, "b0")) {
                socket.addRules(List.of(FlowRule.parse("dst-port 2")));
                long before = 0;
                for (int i = -1000; i < 10_000; i++) {
                    before = i == 0 ? threads.getCurrentThreadAllocatedBytes() : before;
                    ByteBuffer room = SENDER.claim();
                    SENDER.commit(builder.build(room, room.position(), 20));
                    SENDER.flush();
                    while (socket.poll(handler) == 0) {
                        Thread.onSpinWait();
                    }
                }
                long allocated = threads.getCurrentThreadAllocatedBytes() - before;
                assertTrue(allocated < 10_000, allocated + " bytes for 10,000 frames");
            }
        }
    }

    private static List<FlowRule> rulesFor(
            Samples samples, List<byte[]> frames, int count, int rarity, boolean onPayload) {
        return frames.stream()
                .limit(count)
                .map(frame -> samples.ruleFor(frame, rarity, onPayload))
                .toList();
    }

    private int check(Backend backend, List<FlowRule> rules, List<byte[]> frames) throws IOException {
        List<String> expected = frames.stream()
                .filter(frame -> rules.stream().anyMatch(Samples.matchedBy(frame)))
                .map(HexFormat.of()::formatHex)
                .toList();
        try (FrameSocket socket = Site.B.open(backend, "b0")) {
            socket.addRules(rules);
            assertEquals(
                    expected,
                    exchange(socket, frames),
                    () -> rules.stream().limit(10).toList().toString());
        }
        return expected.size();
    }

    /** Returns what the socket delivers of {@code frames}. A marker follows them, so that it knows when to stop. */
    private List<String> exchange(FrameSocket socket, List<byte[]> frames) throws IOException {
        byte[] marker = build(new FrameBuilder().macs(LAST_MAC, LAST_MAC), 46);
        socket.addRules(List.of(FlowRule.ANY.with(Field.SOURCE_MAC, LAST_MAC)));
        for (byte[] frame : Stream.concat(frames.stream(), Stream.of(marker)).toList()) {
            SENDER.claim().put(frame);
            SENDER.commit(frame.length);
            assertTrue(SENDER.flush());
        }
        List<String> delivered = new ArrayList<>();
        takenFromQueue = -1;
        for (int waits = 0; !delivered.remove(HexFormat.of().formatHex(marker)); waits++) {
            assertTrue(waits < 600, "the marker did not arrive");
            new Sleep(socket).untilFrame(100);
            takenFromQueue += socket.poll((buffer, offset, length) -> {
                byte[] frame = new byte[length];
                buffer.get(offset, frame);
                delivered.add(HexFormat.of().formatHex(frame));
            });
        }
        return delivered;
    }

    private static byte[] build(FrameBuilder builder, int payloadLength) {
        ByteBuffer buffer = ByteBuffer.allocate(200);
        return Arrays.copyOf(buffer.array(), builder.build(buffer, 0, payloadLength));
    }
}
