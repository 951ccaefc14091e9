package dev.weft.raweth.text;

import dev.weft.spi.PeerText;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.util.regex.Pattern;

/** IP addresses as text. It never looks up a name, and keeps an IPv4-mapped address in IPv6. Any thread may use it. */
public final class IpText {
    private static final String OCTET = "(25[0-5]|2[0-4]\\d|1\\d\\d|[1-9]?\\d)";
    private static final Pattern IPV4 = Pattern.compile(OCTET + "(\\." + OCTET + "){3}");
    private static final Pattern IPV6 = Pattern.compile("\\p{XDigit}*:[\\p{XDigit}:.]+");

    private IpText() {}

    /**
     * Reads a literal address.
     *
     * @throws IllegalArgumentException if it is not one
     */
    public static InetAddress parse(String text) {
        String problem = "'" + PeerText.escape(text) + "' is not an IPv4 or IPv6 address";
        try {
            if (IPV4.matcher(text).matches()) {
                return InetAddress.getAllByName(text)[0];
            }
            if (!IPV6.matcher(text).matches()) {
                throw new IllegalArgumentException(problem);
            }
            byte[] bytes = InetAddress.getAllByName("[" + text + "]")[0].getAddress();
            byte[] wide = ByteBuffer.allocate(16)
                    .putChar(10, (char) 0xFFFF)
                    .put(16 - bytes.length, bytes)
                    .array();
            return Inet6Address.getByAddress(null, wide, -1);
        } catch (UnknownHostException e) {
            throw new IllegalArgumentException(problem, e);
        }
    }

    /** Returns the text of an address of 4 or 16 bytes. */
    public static String format(byte[] bytes) {
        try {
            return (bytes.length == 4 ? InetAddress.getByAddress(bytes) : Inet6Address.getByAddress(null, bytes, -1))
                    .getHostAddress();
        } catch (UnknownHostException e) {
            throw new IllegalArgumentException(e);
        }
    }
}
