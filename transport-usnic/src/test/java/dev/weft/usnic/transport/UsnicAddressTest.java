package dev.weft.usnic.transport;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.net.InetAddress;
import java.net.UnknownHostException;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;

class UsnicAddressTest {
    @Property(seed = "1")
    void survivesARoundTrip(@ForAll @Size(4) byte[] ip, @ForAll @IntRange(max = 0xffff) int port, @ForAll int protocol)
            throws UnknownHostException {
        UsnicAddress address = new UsnicAddress(InetAddress.getByAddress(ip), port, protocol);
        assertEquals(address, UsnicAddress.of(address.on("usnic_0")));
    }
}
