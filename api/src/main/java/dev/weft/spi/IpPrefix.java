package dev.weft.spi;

import java.net.InetAddress;
import java.util.Arrays;

/**
 * An IP address with a prefix length, as in {@code 10.9.0.1/24}.
 *
 * @param address the address; its bits past the prefix need not be zero
 * @param length how many leading bits name the subnet
 */
public record IpPrefix(InetAddress address, int length) {
    public IpPrefix {
        int bits = address.getAddress().length * Byte.SIZE;
        if (length < 0 || length > bits) {
            throw new IllegalArgumentException("a prefix length must be from 0 to " + bits + ", not " + length);
        }
    }

    /** Returns whether {@code other} is of the same family and lies in this subnet. */
    public boolean contains(InetAddress other) {
        byte[] mine = address.getAddress();
        byte[] theirs = other.getAddress();
        if (mine.length != theirs.length) {
            return false;
        }
        int at = Arrays.mismatch(mine, theirs);
        return at < 0 || at * Byte.SIZE + Integer.numberOfLeadingZeros((mine[at] ^ theirs[at]) << 24) >= length;
    }

    @Override
    public String toString() {
        return address.getHostAddress() + "/" + length;
    }
}
