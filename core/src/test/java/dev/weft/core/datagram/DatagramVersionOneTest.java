package dev.weft.core.datagram;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.weft.spi.Address;
import dev.weft.spi.Binding;
import dev.weft.spi.ListenRequest;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** The bytes of docs/wire-datagram.md. If one of these fails, released nodes can no longer be reached. */
class DatagramVersionOneTest {
    private static final long ID = 0x0102030405060708L;

    private static void assertPacket(String expected, Packet packet, byte[] payload) {
        ByteBuffer out = ByteBuffer.allocate(100);
        int size = packet.write(out, payload, payload.length);
        assertEquals(expected.replace(" ", ""), HexFormat.of().formatHex(out.array(), 0, size));
    }

    private static Packet header(int kind, int flags, long connection, int sequence, int ack, int echo) {
        Packet packet = new Packet();
        packet.kind = kind;
        packet.flags = flags;
        packet.connection = connection;
        packet.sequence = sequence;
        packet.ack = ack;
        packet.stamp = 9;
        packet.echo = echo;
        return packet;
    }

    @Test
    void open() {
        assertPacket(
                "01 11 0015 0000000000000000 00000007 00000000 00000009 00000000"
                        + "0102030405060708 05dc 01 0004 65746830 0002 abcd c040e2f0",
                header(Packet.OPEN, Packet.CHECKSUMMED, 0, 7, 0, 0),
                new LinkParameters(
                                ID,
                                1500,
                                true,
                                new Address("eth0", HexFormat.of().parseHex("abcd")))
                        .encode());
    }

    @Test
    void data() {
        assertPacket(
                "01 3b 0002 0102030405060708 fffffffe 00000005 00000009 0000000a 6869 d3ae8af8",
                header(Packet.DATA, Packet.CHECKSUMMED | Packet.ACK_NOW | Packet.FIRST_ECHO, ID, -2, 5, 10),
                "hi".getBytes(StandardCharsets.US_ASCII));
    }

    @Test
    void selectiveAcknowledgement() {
        ReceiveWindow window = new ReceiveWindow(new SegmentPool(100, SimulatedNetwork.ampleMemory()), 100, 5);
        IntStream.of(15, 6, 8).forEach(sequence -> window.admit(sequence, ByteBuffer.allocate(1)));
        byte[] bitmap = new byte[8];
        int size = window.describeGaps(bitmap);
        assertPacket(
                "01 44 0002 0102030405060708 00000000 00000005 00000009 0000000a 0502",
                header(Packet.ACK, Packet.GAPS, ID, 0, window.expected(), 10),
                Arrays.copyOf(bitmap, size));
    }

    @Test
    void aWholeLinkUsesTheDocumentedKindsAndLengths() throws IOException {
        SimulatedNetwork network = new SimulatedNetwork(1);
        network.isChecksummed = true;
        List<String> starts = new ArrayList<>();
        network.drops = packet -> !starts.add(HexFormat.of().formatHex(packet, 0, 4));
        Binding binding = network.newPort(1500)
                .listen(
                        new ListenRequest(Optional.empty(), false, List.of(SimulatedNetwork.DEVICE)),
                        new Talker()::accepted);
        Talker dialler = new Talker();
        dialler.say(new byte[3]);
        dialler.link = network.newPort(1500)
                .dial(SimulatedNetwork.DEVICE, binding.addresses().get(0), dialler);
        network.runFor(1_000_000_000);
        dialler.link.close();
        network.runFor(1_000_000_000);
        assertEquals(List.of("01110017", "01290017", "01380003", "01480000", "01510008", "01510008"), starts);
    }
}
