package dev.weft.raweth.frame;

import static org.junit.jupiter.api.Assertions.*;

import dev.weft.raweth.text.IpText;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;

class FrameTest {
    private final ByteBuffer buffer = ByteBuffer.allocate(2000);

    private static FrameBuilder ip(int version) {
        String prefix = version == 4 ? "192.0.2." : "2001:db8::";
        return new FrameBuilder()
                .macs(0x0200_0000_000AL, 0x0200_0000_000BL)
                .ip(IpText.parse(prefix + 1), IpText.parse(prefix + 2));
    }

    private Frame build(FrameBuilder builder, int payloadLength) {
        return new Frame().wrap(buffer, 0, builder.build(buffer, 0, payloadLength));
    }

    @Test
    void aOneBytePayloadIsPaddedWithZerosAndFoundAgain() {
        for (FrameBuilder builder : List.of(new FrameBuilder(), ip(4), ip(6), ip(4).udp(1, 2), ip(4).tcp(1, 2))) {
            Arrays.fill(buffer.array(), (byte) 7);
            Frame frame = build(builder, 1);
            assertEquals(List.of(60, 1), List.of(frame.length(), frame.payloadLength()));
            assertEquals(0x0700, buffer.getChar(frame.payloadOffset()));
            assertTrue(frame.isIntact());
        }
    }

    @Test
    void aUdpChecksumOfZeroIsSentAsAllOnes() {
        for (int version : List.of(4, 6)) {
            FrameBuilder builder = ip(version).udp(1, 2);
            int payload = builder.headerLength();
            builder.build(buffer.putChar(payload, '\0'), 0, 2);
            // A payload that equals the checksum so far makes the sum all ones.
            buffer.putChar(payload, buffer.getChar(payload - 2));
            assertTrue(build(builder, 2).isIntact());
            assertEquals(0xFFFF, buffer.getChar(payload - 2));
        }
    }

    @Test
    void bothLengthsOfA128ByteIpv6FrameAre70() {
        FrameBuilder builder = ip(6).udp(1, 2);
        builder.build(buffer, 0, 128 - Ethernet.FCS_LENGTH - builder.headerLength());
        assertEquals(70, buffer.getChar(18));
        assertEquals(70, buffer.getChar(58));
    }

    @Test
    void aPacketWithoutPortsNamesNoRealProtocol() {
        assertEquals(253, build(ip(4), 30).protocol());
        assertEquals(59, build(ip(6), 30).protocol());
    }

    @Test
    void printsHeaderByHeaderAndSwaps() {
        Frame frame = build(ip(4).vlan(7, 5, true).tos(0x28).ttl(9).tcp(4000, 5000), 10);
        frame.swapMacs();
        assertEquals("""
                Ethernet 02:00:00:00:00:0b > 02:00:00:00:00:0a, type 0x0800
                802.1Q   id 7, priority 5, DEI 1
                IPv4     192.0.2.1 > 192.0.2.2, TOS 0x28, TTL 9, protocol 6
                TCP      4000 > 5000, sequence 1, acknowledgement 1, flags 0x18, window 65535
                Payload  10 bytes""", frame.toString());
        frame.swapEnds();
        assertEquals(List.of(0xC0000202, 5000, true), List.of(frame.sourceIp(0), frame.sourcePort(), frame.isIntact()));
        buffer.put(frame.payloadOffset(), (byte) 1);
        assertFalse(frame.isIntact());
    }

    @Test
    void whatCannotBeExpressedIsRefused() {
        assertThrows(IllegalArgumentException.class, () -> build(new FrameBuilder(), 1501));
        assertThrows(IllegalArgumentException.class, () -> build(new FrameBuilder().udp(1, 2), 10));
        assertThrows(IllegalArgumentException.class, () -> new FrameBuilder().etherType(0x8100));
        assertThrows(IllegalArgumentException.class, () -> Ethernet.parseMac("02:00:00:00:00"));
        assertThrows(IndexOutOfBoundsException.class, () -> build(ip(4), 1990));
        assertThrows(IllegalStateException.class, () -> build(ip(4), 10).sourcePort());
    }

    @Property(seed = "1", tries = 3000)
    void aDamagedFrameIsReadOnlyInsideItsBounds(
            @ForAll @IntRange(max = 7) int kind,
            @ForAll @IntRange(min = 12, max = 70) int at,
            @ForAll byte value,
            @ForAll @IntRange(min = 14, max = 100) int length) {
        FrameBuilder builder = ip(kind % 2 == 0 ? 4 : 6).udp(1, 2);
        builder = (kind & 2) == 0 ? builder : builder.tcp(1, 2);
        ((kind & 4) == 0 ? builder : builder.vlan(1, 1, false)).build(buffer, 0, 20);
        Frame frame = new Frame().wrap(buffer.put(at, value).slice(0, length), 0, length);
        frame.swapEnds();
        assertTrue(frame.payloadOffset() + frame.payloadLength() <= length, frame.toString());
    }
}
