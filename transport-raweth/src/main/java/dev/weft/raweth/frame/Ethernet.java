package dev.weft.raweth.frame;

import dev.weft.spi.PeerText;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.HexFormat;
import java.util.Objects;
import java.util.regex.Pattern;

/** Sizes, numbers and MAC addresses. A MAC address is the low 48 bits of a {@code long}. Any thread may use it. */
public final class Ethernet {
    /** The length of two MAC addresses and a type. */
    public static final int HEADER_LENGTH = 14;

    /** The length of an 802.1Q tag. */
    public static final int TAG_LENGTH = 4;

    /** The length of the frame check sequence. */
    public static final int FCS_LENGTH = 4;

    /** The length to which short frames are padded, without the frame check sequence. */
    public static final int MIN_FRAME_LENGTH = 60;

    /** The greatest value of the type field that is a length. */
    public static final int MAX_LENGTH_FIELD = 1500;

    /** The least value of the type field that is a type. */
    public static final int MIN_TYPE = 0x0600;

    /** The EtherType of IPv4. */
    public static final int TYPE_IPV4 = 0x0800;

    /** The EtherType of IPv6. */
    public static final int TYPE_IPV6 = 0x86DD;

    /** The IP protocol number of TCP. */
    public static final int PROTOCOL_TCP = 6;

    /** The IP protocol number of UDP. */
    public static final int PROTOCOL_UDP = 17;

    static final int TYPE_VLAN = 0x8100;
    static final int TYPE_SERVICE_VLAN = 0x88A8;
    static final int IPV4_LENGTH = 20;
    static final int IPV6_LENGTH = 40;
    static final int UDP_LENGTH = 8;
    static final int TCP_LENGTH = 20;

    private static final Pattern MAC = Pattern.compile("\\p{XDigit}{2}([:-]\\p{XDigit}{2}){5}");

    private Ethernet() {}

    /**
     * Reads a MAC address that is written with colons or hyphens.
     *
     * @throws IllegalArgumentException if it is malformed
     */
    public static long parseMac(String text) {
        if (!MAC.matcher(text).matches()) {
            throw new IllegalArgumentException("'" + PeerText.escape(text)
                    + "' is not a MAC address: expected six pairs of hexadecimal digits, as in 02:00:00:00:00:01");
        }
        return HexFormat.fromHexDigitsToLong(text.replaceAll("[:-]", ""));
    }

    /** Returns a MAC address in lower case with colons. */
    public static String formatMac(long mac) {
        return HexFormat.ofDelimiter(":")
                .formatHex(ByteBuffer.allocate(Long.BYTES).putLong(mac).array(), 2, Long.BYTES);
    }

    /**
     * Checks that a frame can carry {@code type} as its EtherType.
     *
     * @throws IllegalArgumentException if it would be read as a length or as a VLAN tag
     */
    public static void checkType(int type) {
        if (type < MIN_TYPE || type > 0xFFFF) {
            throw new IllegalArgumentException(
                    "an EtherType must be from 0x0600 to 0xffff, not 0x%04x".formatted(type));
        }
        if (isTagType(type)) {
            throw new IllegalArgumentException("0x%04x announces a VLAN tag, and is not an EtherType".formatted(type));
        }
    }

    static boolean isTagType(int type) {
        return type == TYPE_VLAN || type == TYPE_SERVICE_VLAN;
    }

    static long getMac(ByteBuffer buffer, int at) {
        return (long) buffer.getChar(at) << 32 | Integer.toUnsignedLong(buffer.getInt(at + 2));
    }

    static void putMac(ByteBuffer buffer, int at, long mac) {
        buffer.putChar(at, (char) (mac >>> 32)).putInt(at + 2, (int) mac);
    }

    static void checkRoom(ByteBuffer buffer, int offset, int length) {
        if (buffer.order() != ByteOrder.BIG_ENDIAN) {
            throw new IllegalArgumentException("a frame's buffer must be big-endian");
        }
        Objects.checkFromIndexSize(offset, length, buffer.limit());
    }
}
