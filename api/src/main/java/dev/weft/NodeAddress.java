package dev.weft;

import dev.weft.spi.Address;
import dev.weft.spi.DeviceKind;
import dev.weft.spi.HostIdentity;
import dev.weft.spi.Medium;
import java.util.Base64;
import java.util.List;
import java.util.UUID;

/**
 * A node's id and the addresses at which one of its listeners can be reached. Immutable. Entries of transports that
 * are unknown here are kept.
 *
 * @param nodeId the node's random id
 * @param host where it runs
 * @param entries its interface addresses
 */
public record NodeAddress(UUID nodeId, HostIdentity host, List<Entry> entries) {
    /** What the text form starts with. */
    public static final String PREFIX = "weft:";

    /** The most bytes that the binary form may have. */
    public static final int MAX_SIZE = 60_000;

    public NodeAddress {
        entries = List.copyOf(entries);
    }

    /**
     * One address, with what a peer needs to rank it.
     *
     * @param transport the plugin's name
     * @param address the device and the plugin's bytes
     * @param medium what kind of link the interface gives
     * @param latencyNanos the interface's one-way latency
     * @param bytesPerSecond the interface's bandwidth
     * @param defaultRoute whether the interface holds a default route
     * @param kind what stands behind the interface
     */
    public record Entry(
            String transport,
            Address address,
            Medium medium,
            long latencyNanos,
            long bytesPerSecond,
            boolean defaultRoute,
            DeviceKind kind) {
        /** Makes the entry of a physical interface. */
        public Entry(
                String transport,
                Address address,
                Medium medium,
                long latencyNanos,
                long bytesPerSecond,
                boolean defaultRoute) {
            this(transport, address, medium, latencyNanos, bytesPerSecond, defaultRoute, DeviceKind.PHYSICAL);
        }
    }

    /**
     * Reads the text form.
     *
     * @throws WeftException with {@link ErrorCode#BAD_ADDRESS}, saying what is wrong with it
     */
    public static NodeAddress parse(String text) {
        return NodeAddressCodec.parse(text.strip());
    }

    /**
     * Reads the binary form. The array stays the caller's.
     *
     * @throws WeftException with {@link ErrorCode#BAD_ADDRESS}, saying what is wrong with it
     */
    public static NodeAddress fromBytes(byte[] bytes) {
        return NodeAddressCodec.decode(bytes);
    }

    /**
     * Returns the versioned binary form, in a new array.
     *
     * @throws WeftException with {@link ErrorCode#BAD_ADDRESS} if that would exceed {@link #MAX_SIZE}
     */
    public byte[] toBytes() {
        return NodeAddressCodec.encode(this);
    }

    /** Returns the one-line text form, which needs no quoting in a shell. */
    @Override
    public String toString() {
        return PREFIX + Base64.getUrlEncoder().withoutPadding().encodeToString(toBytes());
    }
}
