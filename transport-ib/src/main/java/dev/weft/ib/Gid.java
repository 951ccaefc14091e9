package dev.weft.ib;

import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.util.HexFormat;

/**
 * A global identifier.
 *
 * @param prefix the first half; on InfiniBand, the subnet prefix
 * @param id the second half; on InfiniBand, the port's GUID
 * @param roceVersion 1 or 2, or 0 on InfiniBand
 */
record Gid(long prefix, long id, int roceVersion) {
    static final long LINK_LOCAL_PREFIX = 0xfe80L << 48;

    private static final long IPV4_MARK = 0xffffL << 32;
    private static final int PACKED_IPV4 = 0x10;
    private static final int PACKED_LINK_LOCAL = 0x20;

    /** What a RoCE GID is as an IP address, best first. */
    enum Family {
        IPV4,
        IPV6,
        LINK_LOCAL
    }

    /** Parses sysfs's eight groups of four digits. */
    static Gid parse(String text, int roceVersion) {
        byte[] bytes = HexFormat.of().parseHex(text.replace(":", ""));
        if (bytes.length != 16) {
            throw new IllegalArgumentException("not a GID: " + text);
        }
        ByteBuffer halves = ByteBuffer.wrap(bytes);
        return new Gid(halves.getLong(), halves.getLong(), roceVersion);
    }

    /** Returns the GID of an IP address, without a RoCE version. */
    static Gid of(InetAddress address) {
        ByteBuffer bytes = ByteBuffer.wrap(address.getAddress());
        return bytes.remaining() == Integer.BYTES
                ? new Gid(0, IPV4_MARK | Integer.toUnsignedLong(bytes.getInt()), 0)
                : new Gid(bytes.getLong(), bytes.getLong(), 0);
    }

    static Gid unpack(ByteBuffer in) {
        int flags = in.get();
        int version = flags & 3;
        return switch (flags & ~3) {
            case PACKED_IPV4 -> new Gid(0, IPV4_MARK | Integer.toUnsignedLong(in.getInt()), version);
            case PACKED_LINK_LOCAL -> new Gid(LINK_LOCAL_PREFIX, in.getLong(), version);
            case 0 -> new Gid(in.getLong(), in.getLong(), version);
            default -> throw new IllegalArgumentException("unknown form of GID");
        };
    }

    void pack(ByteBuffer out) {
        switch (family()) {
            case IPV4 -> out.put((byte) (roceVersion | PACKED_IPV4)).putInt((int) id);
            case LINK_LOCAL -> out.put((byte) (roceVersion | PACKED_LINK_LOCAL)).putLong(id);
            case IPV6 -> out.put((byte) roceVersion).putLong(prefix).putLong(id);
        }
    }

    Family family() {
        if (prefix == 0 && (id >>> 32) == (IPV4_MARK >>> 32)) {
            return Family.IPV4;
        }
        return prefix == LINK_LOCAL_PREFIX ? Family.LINK_LOCAL : Family.IPV6;
    }

    boolean isIpv4() {
        return family() == Family.IPV4;
    }

    /** Returns whether {@code other} is in this address's subnet. Link-local addresses are alike on every wire. */
    boolean sharesSubnet(Gid other, int prefixLength) {
        return family() == other.family()
                && family() != Family.LINK_LOCAL
                && leadingBitsSharedWith(other) >= prefixLength + (isIpv4() ? 96 : 0);
    }

    int leadingBitsSharedWith(Gid other) {
        return prefix == other.prefix
                ? 64 + Long.numberOfLeadingZeros(id ^ other.id)
                : Long.numberOfLeadingZeros(prefix ^ other.prefix);
    }

    static String formatHalf(long half) {
        return "%04x:%04x:%04x:%04x"
                .formatted(half >>> 48, (half >>> 32) & 0xffff, (half >>> 16) & 0xffff, half & 0xffff);
    }

    @Override
    public String toString() {
        try {
            return InetAddress.getByAddress(
                            ByteBuffer.allocate(16).putLong(prefix).putLong(id).array())
                    .getHostAddress();
        } catch (UnknownHostException e) {
            throw new AssertionError("16 bytes are an address", e);
        }
    }
}
