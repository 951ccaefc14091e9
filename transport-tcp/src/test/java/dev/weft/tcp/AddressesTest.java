package dev.weft.tcp;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.weft.spi.Address;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.ByteRange;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class AddressesTest {
    @Property(seed = "1", tries = 300)
    void bytesRoundTrip(@ForAll @Size(16) byte[] raw, @ForAll boolean isIpv4, @ForAll @IntRange(max = 65_535) int port)
            throws IOException {
        InetAddress ip = InetAddress.getByAddress(isIpv4 ? Arrays.copyOf(raw, 4) : raw);
        assertEquals(new InetSocketAddress(ip, port), Addresses.decode(Addresses.encode("a0", ip, port)));
        assertEquals(ip, Addresses.parseLiteral(Addresses.text(ip)));
    }

    @Property(seed = "2", tries = 300)
    void textWithRunsOfZerosRoundTrips(@ForAll @Size(16) List<@ByteRange(min = 0, max = 3) Byte> groups)
            throws IOException {
        byte[] raw = new byte[16];
        for (int i = 0; i < raw.length; i++) {
            raw[i] = (byte) (groups.get(i) == 3 ? 0x10 : 0);
        }
        InetAddress ip = InetAddress.getByAddress(raw);
        assertEquals(ip, Addresses.parseLiteral(Addresses.text(ip)));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"::", "::1", "fd00::", "1:0:2:3:4:5:6:7", "1:0:0:2::3", "1::2:3:0:0:4", "10::10", "10.0.0.1"})
    void textIsCanonical(String text) {
        assertEquals(text, Addresses.text(Addresses.parseLiteral(text)));
    }

    @Test
    void theBinaryFormIsFixed() {
        assertEquals(
                "a0/011b580a090001",
                Addresses.encode("a0", Addresses.parseLiteral("10.9.0.1"), 7000).toString());
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "01", "021b580a090001", "011b580a0900", "011b580a09000100"})
    void malformedBytesAreRefused(String hex) {
        Address address = new Address("a0", HexFormat.of().parseHex(hex));
        assertThrows(IllegalArgumentException.class, () -> Addresses.decode(address));
    }
}
