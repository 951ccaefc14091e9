package dev.weft.it.fuzz;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.raweth.frame.Frame;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Stream;

/** The Ethernet frame parser stays inside the frame, whatever its headers claim. */
final class FrameTarget implements Fuzz.Target {
    private static final String MACS = "020000000001020000000002";

    @Override
    public void take(byte[] input) {
        if (input.length < 14) {
            return;
        }
        byte[] bytes = input.clone();
        Frame frame = new Frame().wrap(ByteBuffer.wrap(bytes), 0, bytes.length);
        assertFalse(frame.toString().isEmpty());
        assertTrue(frame.payloadLength() >= 0 && frame.payloadOffset() + frame.payloadLength() <= bytes.length);
        boolean wasIntact = frame.isIntact();
        frame.swapEnds();
        assertEquals(wasIntact, frame.isIntact());
        frame.swapEnds();
        assertArrayEquals(input, bytes);
    }

    @Override
    public List<byte[]> seeds() {
        return Stream.of(
                        MACS + "88b5" + "00".repeat(46),
                        MACS + "0800" + "4500001d00004000401126ce0a0000010a000002" + "0001000200090000" + "2a",
                        MACS + "81006005" + "86dd" + "6000000000140640" + "fd".repeat(32)
                                + "00010002000000010000000250100100" + "00000000")
                .map(HexFormat.of()::parseHex)
                .toList();
    }
}
