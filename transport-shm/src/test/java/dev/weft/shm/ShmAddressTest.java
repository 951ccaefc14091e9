package dev.weft.shm;

import static org.junit.jupiter.api.Assertions.assertEquals;

import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.AlphaChars;
import net.jqwik.api.constraints.Chars;
import net.jqwik.api.constraints.NumericChars;
import net.jqwik.api.constraints.StringLength;

class ShmAddressTest {
    @Property(seed = "1")
    void survivesARoundTrip(
            @ForAll long fileSystem,
            @ForAll long inode,
            @ForAll int user,
            @ForAll @AlphaChars @NumericChars @Chars({'.', '_', '-'}) @StringLength(max = 64) String name) {
        ShmAddress address = new ShmAddress(fileSystem, inode, user, name);
        assertEquals(address, ShmAddress.decode(address.encode()));
    }
}
