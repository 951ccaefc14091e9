package dev.weft.tcp;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.InterfaceDescription.SpeedSource;
import dev.weft.spi.NetworkDevice.LinkType;
import java.io.IOException;
import java.util.List;
import java.util.OptionalInt;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class InterfacesTest {
    @ParameterizedTest
    @CsvSource({
        "ETHERNET,         ,  1400, 10960,    11821975",
        "LOOPBACK,         , 65536, 10960,    12492371",
        "ETHERNET,     1000,  1500,  5776,   118660598",
        "ETHERNET,    10000,  9000,  5258,  1239212215",
        "INFINIBAND, 100000,  2044,  5206, 11683768657"
    })
    void costFollowsSpeedMtuAndFraming(LinkType type, Integer speed, int mtu, long nanos, long bytesPerSecond)
            throws IOException {
        InterfaceDescription described = new FakeHost()
                .device("x0", type, mtu, speed == null ? OptionalInt.empty() : OptionalInt.of(speed), "10.9.0.1/24")
                .describe("x0");
        assertEquals(nanos, described.latencyNanos());
        assertEquals(bytesPerSecond, described.bytesPerSecond());
        assertEquals(speed == null ? SpeedSource.ASSUMED : SpeedSource.REPORTED, described.speedSource());
    }

    @Test
    void aSettingOverridesTheSpeedOfOneDeviceOrOfAll() throws IOException {
        FakeHost host = new FakeHost()
                .device("a0", LinkType.ETHERNET, 1500, OptionalInt.of(10), "10.9.0.1/24")
                .device("a1", "10.9.1.1/24")
                .speeds("a0 = 1000", "25000");
        assertEquals(118_660_598, host.describe("a0").bytesPerSecond());
        assertEquals(SpeedSource.CONFIGURED, host.describe("a0").speedSource());
        assertEquals(25_000, host.describe("a1").speedMbps());
    }

    @ParameterizedTest
    @ValueSource(strings = {"0", "-1", "10G", "a0=", "a0", "99999999999"})
    void aSenselessSpeedSettingIsRefused(String entry) {
        assertThrows(IllegalArgumentException.class, () -> Speeds.SETTING.check(List.of(entry)));
    }

    @Test
    void aDefaultRouteOfEitherFamilyCounts() throws IOException {
        FakeHost host = new FakeHost()
                .device("a0", "10.9.0.1/24")
                .device("a1", "fd00::1/64")
                .device("a2", "10.9.2.1/24")
                .route("a0", "0.0.0.0/0", true, 0)
                .route("a1", "::/0", true, 0)
                .route("a2", "0.0.0.0/1", true, 0);
        assertTrue(host.describe("a0").hasDefaultRoute());
        assertTrue(host.describe("a1").hasDefaultRoute());
        assertFalse(host.describe("a2").hasDefaultRoute());
    }

    @Test
    void linkLocalAddressesAreOfferedOnlyWhereThereIsNoOther() throws IOException {
        FakeHost host = new FakeHost()
                .device("a0", "10.9.0.1/24", "fe80::1/64", "fd00::1/64")
                .device("a1", "fe80::2/64")
                .device("a2");
        assertEquals(List.of("10.9.0.1", "fd00::1"), offered(host.describe("a0")));
        assertEquals(List.of("fe80::2"), offered(host.describe("a1")));
        assertEquals("it has no IP address", host.describe("a2").reason());
    }

    private static List<String> offered(InterfaceDescription local) {
        return local.addresses().stream().map(new TcpProvider()::format).toList();
    }
}
