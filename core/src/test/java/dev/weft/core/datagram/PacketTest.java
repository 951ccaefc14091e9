package dev.weft.core.datagram;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.spi.Address;
import java.nio.ByteBuffer;
import java.util.List;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.AlphaChars;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;

class PacketTest {
    @Property(seed = "1", tries = 300)
    void aPacketReadsBackWhereverItLiesAndHoweverItIsPadded(
            @ForAll @IntRange(max = 15) int kind,
            @ForAll @IntRange(max = 15) int flags,
            @ForAll long connection,
            @ForAll @Size(4) int[] numbers,
            @ForAll byte[] payload,
            @ForAll @IntRange(max = 20) int offset,
            @ForAll @IntRange(max = 40) int padding) {
        Packet written = new Packet();
        written.kind = kind;
        written.flags = flags;
        written.connection = connection;
        written.sequence = numbers[0];
        written.ack = numbers[1];
        written.stamp = numbers[2];
        written.echo = numbers[3];
        ByteBuffer bytes = ByteBuffer.allocate(payload.length + 100).position(offset);
        bytes.limit(offset + written.write(bytes, payload, payload.length) + padding);

        Packet read = new Packet();
        assertTrue(read.read(bytes, false));
        assertEquals(
                List.of(kind, flags, connection, numbers[0], numbers[1], numbers[2], numbers[3]),
                List.of(read.kind, read.flags, read.connection, read.sequence, read.ack, read.stamp, read.echo));
        assertEquals(ByteBuffer.wrap(payload), bytes);
    }

    @Property(seed = "2", tries = 50)
    void anyFlippedBitOrCutIsNoticed(@ForAll @Size(max = 60) byte[] payload) {
        Packet packet = new Packet();
        packet.kind = Packet.DATA;
        packet.flags = Packet.CHECKSUMMED;
        ByteBuffer whole = ByteBuffer.allocate(100);
        int size = packet.write(whole, payload, payload.length);
        for (int bit = 0; bit < size * Byte.SIZE; bit++) {
            byte[] damaged = whole.array().clone();
            damaged[bit / 8] ^= (byte) (1 << (bit % 8));
            assertFalse(packet.read(ByteBuffer.wrap(damaged), true));
            assertFalse(packet.read(ByteBuffer.wrap(whole.array(), 0, bit / 8), true));
        }
    }

    @Property(seed = "3", tries = 200)
    void parametersReadBackOnlyWhole(
            @ForAll long connection,
            @ForAll @IntRange(min = Packet.MIN_SIZE, max = Packet.MAX_SIZE) int maxSize,
            @ForAll boolean wantsChecksum,
            @ForAll @AlphaChars String device,
            @ForAll byte[] address) {
        LinkParameters parameters =
                new LinkParameters(connection, maxSize, wantsChecksum, new Address(device, address));
        byte[] bytes = parameters.encode();
        assertEquals(parameters, LinkParameters.decode(ByteBuffer.wrap(bytes)));
        assertNull(LinkParameters.decode(ByteBuffer.wrap(bytes, 0, Math.floorMod(connection, bytes.length))));
    }
}
