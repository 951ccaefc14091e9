package dev.weft;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.weft.spi.Address;
import dev.weft.spi.HostIdentity;
import dev.weft.spi.Medium;
import java.util.HexFormat;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.Test;

/** Format 1 of a node address. People store addresses, so these bytes never change. */
class NodeAddressGoldenTest {
    // The format, the node's id, its host, the number of entries, each entry, and a CRC-32C.
    private static final byte[] BYTES = HexFormat.of().parseHex("""
            01
            00112233445566778899aabbccddeeff
            0102030405060708f1f2f3f4f5f6f7f8
            0004
            001e000373686d00036d656d0000000000000000000000c800000002540be400
            001f000374637000026c6f000201020100000000000000138800000000ee6b2800
            0021000269620006686361303a310001ff020000000000000003e800000002e90edd00
            002300066675747572650003c3a9300002008003010000000000002ad00000000000bebc20
            e0dd34aa
            """.replace("\n", ""));
    private static final String TEXT =
            "weft:AQARIjNEVWZ3iJmqu8zd7v8BAgMEBQYHCPHy8_T19vf4AAQAHgADc2htAANtZW0AAAAAAAAAAAAAAMgAAAACV"
                    + "AvkAAAfAAN0Y3AAAmxvAAIBAgEAAAAAAAAAE4gAAAAA7msoAAAhAAJpYgAGaGNhMDoxAAH_AgAAAAAAAAAD6AAAAAL"
                    + "pDt0AACMABmZ1dHVyZQADw6kwAAIAgAMBAAAAAAAAKtAAAAAAAL68IODdNKo";
    private static final NodeAddress ADDRESS = new NodeAddress(
            UUID.fromString("00112233-4455-6677-8899-aabbccddeeff"),
            new HostIdentity(0x0102030405060708L, 0xf1f2f3f4f5f6f7f8L),
            List.of(
                    new NodeAddress.Entry(
                            "shm",
                            new Address("mem", HexFormat.of().parseHex("")),
                            Medium.SHARED_MEMORY,
                            200,
                            10_000_000_000L,
                            false),
                    new NodeAddress.Entry(
                            "tcp",
                            new Address("lo", HexFormat.of().parseHex("0102")),
                            Medium.LOOPBACK,
                            5_000,
                            4_000_000_000L,
                            false),
                    new NodeAddress.Entry(
                            "ib",
                            new Address("hca0:1", HexFormat.of().parseHex("ff")),
                            Medium.RDMA,
                            1_000,
                            12_500_000_000L,
                            false),
                    new NodeAddress.Entry(
                            "future",
                            new Address("é0", HexFormat.of().parseHex("0080")),
                            Medium.NETWORK,
                            10_960,
                            12_500_000L,
                            true)));

    @Test
    void isWrittenAsEver() {
        assertArrayEquals(BYTES, ADDRESS.toBytes());
        assertEquals(TEXT, ADDRESS.toString());
    }

    @Test
    void isReadAsEver() {
        assertEquals(ADDRESS, NodeAddress.fromBytes(BYTES));
        assertEquals(ADDRESS, NodeAddress.parse(TEXT));
    }
}
