package dev.weft.shm;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.spi.Address;
import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.Locality;
import dev.weft.spi.Medium;
import java.net.URI;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ShmProviderTest {
    private static final ShmAddress HERE = new ShmAddress(26, 1, 1000, "");
    private static final InterfaceDescription LOCAL = InterfaceDescription.builder("memory", Medium.SHARED_MEMORY)
            .addresses(List.of(HERE.encode()))
            .property("directory", "/dev/shm")
            .build();

    private final ShmProvider provider = new ShmProvider();

    @Test
    void onlyTheSameMemoryAndUserArePlausible() {
        assertTrue(provider.reach(LOCAL, HERE.named("a").encode(), Locality.SAME_MACHINE)
                .isPlausible());
        assertEquals("other-host", code(HERE.encode(), Locality.REMOTE));
        assertEquals("other-memory", code(new ShmAddress(27, 1, 1000, "").encode(), Locality.SAME_NAMESPACE));
        assertEquals("other-memory", code(new ShmAddress(26, 2, 1000, "").encode(), Locality.SAME_NAMESPACE));
        assertEquals("other-user", code(new ShmAddress(26, 1, 0, "").encode(), Locality.SAME_NAMESPACE));
        assertEquals("other-version", code(new Address("memory", new byte[] {2}), Locality.SAME_NAMESPACE));
    }

    @Test
    void anAddressKeepsItsBytes() {
        Address address = HERE.named(URI.create("shm://a_b/")).encode();
        assertEquals(
                "01000000000000001a0000000000000001000003e8615f62",
                HexFormat.of().formatHex(address.bytes()));
        assertEquals("shm://a_b", provider.format(address));
    }

    @ParameterizedTest
    @ValueSource(strings = {"shm:name", "shm://a/b", "shm://a:1", "shm://a?b", "shm://a%1b", "shm://user@a"})
    void aMalformedUriIsRefused(String uri) {
        assertThrows(IllegalArgumentException.class, () -> HERE.named(URI.create(uri)));
    }

    @Test
    void aDirectoryMustLeaveRoomForASocketsPath() {
        assertThrows(IllegalArgumentException.class, () -> ShmProvider.DIRECTORY.check("/" + "x".repeat(58)));
        assertThrows(IllegalArgumentException.class, () -> ShmProvider.DIRECTORY.check("relative"));
    }

    private String code(Address remote, Locality locality) {
        return provider.reach(LOCAL, remote, locality).code();
    }
}
