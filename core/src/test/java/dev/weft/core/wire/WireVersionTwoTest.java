package dev.weft.core.wire;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.weft.ErrorCode;
import dev.weft.NodeAddress;
import dev.weft.spi.Address;
import dev.weft.spi.HostIdentity;
import dev.weft.spi.Medium;
import dev.weft.spi.TransportException;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The bytes of docs/wire-protocol.md. If one of these fails, released nodes can no longer be reached. */
class WireVersionTwoTest {
    private static final UUID ID = new UUID(1, 2);
    private static final Terms TERMS = new Terms(ID, 30_000, 64 << 20, 5);
    private static final String TERMS_BYTES = "00000000000000010000000000000002 00007530 04000000 0000000000000005";
    private static final NodeAddress ADDRESS = new NodeAddress(
            ID,
            new HostIdentity(3, 4),
            List.of(new NodeAddress.Entry("tcp", new Address("lo", bytes("abcd")), Medium.LOOPBACK, 5, 6, true)));
    private static final String ADDRESS_BYTES =
            "01 00000000000000010000000000000002 0000000000000003 0000000000000004 0001"
                    + "001f 0003746370 00026c6f 0002abcd 01 01 0000000000000005 0000000000000006 0698eeb2";

    private static byte[] bytes(String hex) {
        return HexFormat.of().parseHex(hex.replace(" ", ""));
    }

    private static void assertBytes(String expected, byte[] actual) {
        assertEquals(expected.replace(" ", ""), HexFormat.of().formatHex(actual));
    }

    @Test
    void preamble() {
        assertBytes("57454654 02 02 00 00", Preamble.of(false, false).array());
        assertBytes("57454654 02 02 01 00", Preamble.of(true, false).array());
        assertBytes("57454654 02 02 02 00", Preamble.of(false, true).array());
    }

    @Test
    void frameHeader() {
        assertBytes(
                "03 00 0000 00000001 0000000000000102 00000202 00000000 ff",
                Frame.of(Frame.PROBE, 0x102, 0x304, bytes("ff")).array());
    }

    @Test
    void transferHeader() {
        ByteBuffer header = ByteBuffer.allocate(Frame.TRANSFER_HEADER_SIZE);
        Frame.putHeader(header, 0, Frame.ADMIT, Frame.PAUSED, 0, 1, 3, -2);
        Frame.putTransfer(header, 0, 4, 5, 6, 7);
        assertBytes(
                "0b 08 0000 00000000 0000000000000001 00000002 fffffffe 0000000000000004 0000000000000005 00000006 00000007",
                header.array());
    }

    @Test
    void descriptorAndResume() {
        assertEquals(0xc000_0000_0004_0000L, Records.descriptor(1 << 30, 256 << 10));
        assertEquals(1 << 30, Records.sizeOf(0xc000_0000_0004_0000L));
        assertBytes("0000000000000102", new Resume(0x102).encode());
    }

    @ParameterizedTest
    @CsvSource({"1, upgrade Weft on the peer", "3, upgrade Weft on this node"})
    void anotherVersionIsToldWhichSideToUpgrade(int version, String remedy) {
        byte[] preamble = {'W', 'E', 'F', 'T', (byte) version, (byte) version, 0, 0};
        assertEquals(
                remedy,
                assertThrows(TransportException.class, () -> Preamble.check(preamble, false))
                        .remedy());
    }

    @Test
    void nodeAddress() {
        assertBytes(ADDRESS_BYTES, ADDRESS.toBytes());
        assertEquals(
                "weft:AQAAAAAAAAABAAAAAAAAAAIAAAAAAAAAAwAAAAAAAAAEAAEAHwADdGNwAAJsbwACq80BAQAAAAAAAAAFAAAAAAAAAAYGmO6y",
                ADDRESS.toString());
    }

    @Test
    void hello() {
        assertBytes(TERMS_BYTES + "00000009" + "00000003", new Hello(TERMS, 9, 3).encode());
    }

    @Test
    void welcome() {
        assertBytes(
                TERMS_BYTES + "0002 00026c6f 00026e6f 0048" + ADDRESS_BYTES
                        + "0000 0001 00026962 00036f6666 00026174 03",
                new Welcome(
                                TERMS,
                                2,
                                "lo",
                                "no",
                                ADDRESS,
                                Optional.empty(),
                                Map.of("ib", "off"),
                                new Arrival("at", true, true))
                        .encode());
    }

    @Test
    void attach() {
        assertBytes(
                "00000000000000010000000000000002 00000003 01 0000000000000004 00026c6f 0002c3a9 00000005",
                new Attach(ID, 3, true, 4, "lo", "é", 5).encode());
    }

    @Test
    void reset() {
        assertBytes("00 00026e6f", new Reset(ErrorCode.ABORTED, "no").encode());
        assertBytes("01 00026e6f", new Reset(ErrorCode.REFUSED, "no").encode());
        assertBytes("02 00026e6f", new Reset(ErrorCode.LIMIT, "no").encode());
    }
}
