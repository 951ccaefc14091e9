package dev.weft.raweth.flow;

import dev.weft.raweth.frame.Ethernet;
import dev.weft.raweth.text.IpText;
import dev.weft.spi.PeerText;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.HexFormat;

/** What a rule can match on. A frame that lacks the field's header does not match. */
public enum Field {
    DESTINATION_MAC("dst-mac", 48),
    SOURCE_MAC("src-mac", 48),
    /** The type or length that follows any VLAN tag. */
    ETHER_TYPE("ether-type", 16),
    VLAN_ID("vlan-id", 12),
    VLAN_PRIORITY("vlan-pcp", 3),
    /** The four bytes after the Ethernet header, which an adapter cannot match. */
    FIRST_WORD("first-word", 32),
    SOURCE_IPV4("src-ip4", 32),
    DESTINATION_IPV4("dst-ip4", 32),
    SOURCE_IPV6("src-ip6", 128),
    DESTINATION_IPV6("dst-ip6", 128),
    FLOW_LABEL("flow-label", 20),
    /** IPv4's type of service, or IPv6's traffic class. */
    TOS("tos", 8),
    /** IPv4's protocol, or IPv6's next header. */
    PROTOCOL("protocol", 8),
    SOURCE_PORT("src-port", 16),
    DESTINATION_PORT("dst-port", 16);

    private final String label;
    private final int bits;

    Field(String label, int bits) {
        this.label = label;
        this.bits = bits;
    }

    /** Returns the name that it has in a printed rule. */
    @Override
    public String toString() {
        return label;
    }

    /** Returns the IP version that has this field, or 0 if it is not particular to one. */
    public int ipVersion() {
        return switch (this) {
            case SOURCE_IPV4, DESTINATION_IPV4 -> 4;
            case SOURCE_IPV6, DESTINATION_IPV6, FLOW_LABEL -> 6;
            default -> 0;
        };
    }

    /** Returns the mask of an exact match. */
    public BigInteger fullMask() {
        return BigInteger.ONE.shiftLeft(bits).subtract(BigInteger.ONE);
    }

    /** Returns a value of this field in network order, in as few whole bytes as hold the field. */
    public byte[] toBytes(BigInteger value) {
        byte[] bytes = new byte[(bits + 7) / 8];
        for (int i = 0; i < bytes.length; i++) {
            bytes[i] = value.shiftRight(8 * (bytes.length - 1 - i)).byteValue();
        }
        return bytes;
    }

    static Field named(String label) {
        return Arrays.stream(values())
                .filter(field -> field.label.equals(label))
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException(
                        "'" + PeerText.escape(label) + "' is not one of the fields " + Arrays.toString(values())));
    }

    String format(BigInteger value) {
        return switch (this) {
            case DESTINATION_MAC, SOURCE_MAC -> Ethernet.formatMac(value.longValue());
            case ETHER_TYPE, FIRST_WORD, FLOW_LABEL, TOS ->
                "0x" + HexFormat.of().formatHex(toBytes(value));
            default -> isIpAddress() ? IpText.format(toBytes(value)) : value.toString();
        };
    }

    BigInteger parse(String text) {
        if (this == DESTINATION_MAC || this == SOURCE_MAC) {
            return BigInteger.valueOf(Ethernet.parseMac(text));
        }
        if (isIpAddress()) {
            byte[] address = IpText.parse(text).getAddress();
            if (address.length * Byte.SIZE != bits) {
                throw new IllegalArgumentException(this + " needs an IPv" + ipVersion() + " address, not " + text);
            }
            return new BigInteger(1, address);
        }
        if (!text.matches("\\d+|0x\\p{XDigit}+")) {
            throw new IllegalArgumentException(this + " needs a number, not '" + PeerText.escape(text) + "'");
        }
        return text.startsWith("0x") ? new BigInteger(text.substring(2), 16) : new BigInteger(text);
    }

    /** Like {@link #parse}; the mask of an IP address may also be a prefix length. */
    BigInteger parseMask(String text) {
        if (isIpAddress() && text.matches("\\d{1,3}") && Integer.parseInt(text) <= bits) {
            return fullMask().andNot(fullMask().shiftRight(Integer.parseInt(text)));
        }
        return parse(text);
    }

    private boolean isIpAddress() {
        return ipVersion() != 0 && this != FLOW_LABEL;
    }
}
