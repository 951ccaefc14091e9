package dev.weft.spi;

import java.util.Arrays;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/**
 * Where one interface can be reached, in bytes that only its plugin understands. Immutable. Users store addresses, so
 * the bytes should start with a version of the plugin's own.
 */
public final class Address {
    private final String device;
    private final byte[] bytes;

    /** Makes an address on {@code device} from a copy of {@code bytes}. */
    public Address(String device, byte[] bytes) {
        this.device = device;
        this.bytes = bytes.clone();
    }

    /** Returns the name of the interface on the node that holds it; empty if that is not known. */
    public String device() {
        return device;
    }

    /** Returns a copy of the plugin's bytes. */
    public byte[] bytes() {
        return bytes.clone();
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Address that && device.equals(that.device) && Arrays.equals(bytes, that.bytes);
    }

    @Override
    public int hashCode() {
        return 31 * device.hashCode() + Arrays.hashCode(bytes);
    }

    @Override
    public String toString() {
        return device + "/" + HexFormat.of().formatHex(bytes);
    }
}
