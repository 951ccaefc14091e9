package dev.weft.raweth;

import static org.junit.jupiter.api.Assertions.assertEquals;

import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.LongRange;

class RawAddressTest {
    @Property(seed = "1")
    void survivesARoundTrip(
            @ForAll @LongRange(max = 0xffff_ffff_ffffL) long mac,
            @ForAll @IntRange(max = 0xffff) int etherType,
            @ForAll @IntRange(max = 4094) int vlan,
            @ForAll int endpoint) {
        RawAddress address = new RawAddress(mac, etherType, vlan, endpoint);
        assertEquals(address, RawAddress.of(address.on("eth0")));
    }
}
