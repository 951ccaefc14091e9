package dev.weft.raweth.frame;

import static dev.weft.raweth.frame.Ethernet.*;

import java.nio.ByteBuffer;
import java.util.Objects;

/**
 * A reusable view of one frame in the caller's buffer. It allocates nothing but in {@link #toString}, and reads only
 * inside the frame, whatever the bytes claim. A header that is cut short or not understood counts as payload: so do a
 * second VLAN tag, IPv6 extension headers and what follows the IP header of a later fragment. Asking for a field of a
 * header that is absent throws {@link IllegalStateException}. For one thread at a time.
 */
public final class Frame {
    private ByteBuffer buffer = ByteBuffer.allocate(HEADER_LENGTH);
    private int start;
    private int end = HEADER_LENGTH;
    private int network = HEADER_LENGTH;
    private int ipVersion;
    private int transport = HEADER_LENGTH;
    private boolean hasPorts;

    /** Starts on an Ethernet header of zeros. */
    public Frame() {}

    /**
     * Parses {@code length} bytes at {@code offset} of a big-endian buffer, which it keeps but does not own. The
     * position and limit do not change.
     *
     * @throws IllegalArgumentException if that is less than an Ethernet header
     */
    public Frame wrap(ByteBuffer buffer, int offset, int length) {
        checkRoom(buffer, offset, length);
        if (length < HEADER_LENGTH) {
            throw new IllegalArgumentException("a frame has at least 14 bytes, not " + length);
        }
        this.buffer = buffer;
        start = offset;
        end = offset + length;
        boolean tagged = length >= HEADER_LENGTH + TAG_LENGTH && isTagType(buffer.getChar(offset + 12));
        network = offset + HEADER_LENGTH + (tagged ? TAG_LENGTH : 0);
        int ipLength = ipHeaderLength();
        ipVersion = ipLength == 0 ? 0 : byteAt(network) >> 4;
        transport = network + ipLength;
        hasPorts = ipVersion != 0
                && (ipVersion == 6 || (buffer.getChar(network + 6) & 0x1FFF) == 0)
                && (protocol() == PROTOCOL_UDP
                        ? end - transport >= UDP_LENGTH
                        : protocol() == PROTOCOL_TCP && end - transport >= TCP_LENGTH);
        return this;
    }

    private int ipHeaderLength() {
        int room = end - network;
        int first = room > 0 ? byteAt(network) : 0;
        if (etherType() == TYPE_IPV4 && first >> 4 == 4) {
            int length = (first & 0xF) * 4;
            return length >= IPV4_LENGTH && length <= room ? length : 0;
        }
        return etherType() == TYPE_IPV6 && first >> 4 == 6 && room >= IPV6_LENGTH ? IPV6_LENGTH : 0;
    }

    /** Returns the length that was given to {@link #wrap}. */
    public int length() {
        return end - start;
    }

    /** Returns the MAC address to which the frame goes. */
    public long destinationMac() {
        return getMac(buffer, start);
    }

    /** Returns the MAC address from which the frame comes. */
    public long sourceMac() {
        return getMac(buffer, start + 6);
    }

    /** Returns whether it has an 802.1Q or 802.1ad tag. */
    public boolean isTagged() {
        return network - start > HEADER_LENGTH;
    }

    /** Returns the tag's VLAN id. */
    public int vlanId() {
        return tag() & 0xFFF;
    }

    /** Returns the tag's priority, from 0 to 7. */
    public int vlanPriority() {
        return tag() >> 13;
    }

    /** Returns the tag's drop eligible indicator. */
    public boolean isDropEligible() {
        return (tag() & 0x1000) != 0;
    }

    /** Returns the field after the tag, if any: an EtherType or, up to {@link Ethernet#MAX_LENGTH_FIELD}, a length. */
    public int etherType() {
        return buffer.getChar(network - 2);
    }

    /** Returns 4 or 6, or 0 if there is no IP header. */
    public int ipVersion() {
        return ipVersion;
    }

    /** Returns IPv4's type of service, or IPv6's traffic class. */
    public int tos() {
        return (buffer.getChar(ipField(0, 0)) >> (ipVersion == 4 ? 0 : 4)) & 0xFF;
    }

    /** Returns IPv4's time to live, or IPv6's hop limit. */
    public int ttl() {
        return byteAt(ipField(8, 7));
    }

    /** Returns IPv6's flow label. */
    public int flowLabel() {
        require(ipVersion == 6, "IPv6");
        return buffer.getInt(network) & 0xFFFFF;
    }

    /** Returns IPv4's protocol, or IPv6's next header. */
    public int protocol() {
        return byteAt(ipField(9, 6));
    }

    /** Returns 32 bits of the source address: word 0 of IPv4, or words 0 to 3 of IPv6. */
    public int sourceIp(int word) {
        return buffer.getInt(ipField(12, 8) + 4 * Objects.checkIndex(word, addressLength() / 4));
    }

    /** Like {@link #sourceIp}, for the destination address. */
    public int destinationIp(int word) {
        return buffer.getInt(ipField(16, 24) + 4 * Objects.checkIndex(word, addressLength() / 4));
    }

    /** Returns whether it has a UDP or a TCP header; {@link #protocol} says which. */
    public boolean hasPorts() {
        return hasPorts;
    }

    /** Returns the UDP or TCP source port. */
    public int sourcePort() {
        require(hasPorts, "UDP or TCP");
        return buffer.getChar(transport);
    }

    /** Returns the UDP or TCP destination port. */
    public int destinationPort() {
        require(hasPorts, "UDP or TCP");
        return buffer.getChar(transport + 2);
    }

    /** Returns TCP's sequence number. */
    public int tcpSequence() {
        return buffer.getInt(tcpField(4));
    }

    /** Returns TCP's acknowledgement number. */
    public int tcpAcknowledgement() {
        return buffer.getInt(tcpField(8));
    }

    /** Returns TCP's eight flags. */
    public int tcpFlags() {
        return byteAt(tcpField(13));
    }

    /** Returns TCP's window. */
    public int tcpWindow() {
        return buffer.getChar(tcpField(14));
    }

    /** Returns the index in the buffer of what follows the Ethernet header and its tag. */
    public int networkOffset() {
        return network;
    }

    /** Returns the index in the buffer of what follows the last header. */
    public int payloadOffset() {
        if (!hasPorts) {
            return transport;
        }
        return Math.min(end, transport + (isTcp() ? Math.max(TCP_LENGTH, tcpHeaderLength()) : UDP_LENGTH));
    }

    /** Returns the payload's length. Padding is left out wherever a header holds a length. */
    public int payloadLength() {
        return Math.max(0, Math.min(end, claimedEnd()) - payloadOffset());
    }

    /**
     * Returns whether the headers' lengths agree with the frame, and their checksums are right. The UDP or TCP header
     * of a fragment is not judged.
     */
    public boolean isIntact() {
        if (ipVersion == 0) {
            return claimedEnd() <= end && etherType() != TYPE_IPV4 && etherType() != TYPE_IPV6;
        }
        int length = claimedEnd() - transport;
        if (length < 0 || claimedEnd() > end) {
            return false;
        }
        if (ipVersion == 4) {
            if (InternetChecksum.of(buffer, network, transport - network) != 0) {
                return false;
            }
            if ((buffer.getChar(network + 6) & 0x3FFF) != 0) {
                return true;
            }
        }
        return switch (protocol()) {
            case PROTOCOL_UDP ->
                length >= UDP_LENGTH
                        && buffer.getChar(transport + 4) == length
                        && (buffer.getChar(transport + 6) == 0 ? ipVersion == 4 : isSegmentIntact(length));
            case PROTOCOL_TCP ->
                hasPorts && tcpHeaderLength() >= TCP_LENGTH && tcpHeaderLength() <= length && isSegmentIntact(length);
            default -> true;
        };
    }

    /** Exchanges the two MAC addresses in the buffer. */
    public void swapMacs() {
        swap(start, 6);
    }

    /** Exchanges the MAC addresses, and any IP addresses and ports, in the buffer. The checksums stay right. */
    public void swapEnds() {
        swapMacs();
        if (ipVersion != 0) {
            swap(ipField(12, 8), addressLength());
        }
        if (hasPorts) {
            swap(transport, 2);
        }
    }

    /** Returns a line for each header, and one for the payload. */
    @Override
    public String toString() {
        return FrameText.describe(this);
    }

    private boolean isSegmentIntact(int length) {
        return InternetChecksum.ofSegment(buffer, ipField(12, 8), addressLength(), protocol(), transport, length) == 0;
    }

    private void swap(int at, int length) {
        for (int first = at; first < at + length; first += 2) {
            char held = buffer.getChar(first);
            buffer.putChar(first, buffer.getChar(first + length)).putChar(first + length, held);
        }
    }

    private int claimedEnd() {
        return switch (ipVersion) {
            case 4 -> network + buffer.getChar(network + 2);
            case 6 -> transport + buffer.getChar(network + 4);
            default -> etherType() <= MAX_LENGTH_FIELD ? network + etherType() : end;
        };
    }

    private int tag() {
        require(isTagged(), "802.1Q");
        return buffer.getChar(start + HEADER_LENGTH);
    }

    private int addressLength() {
        return ipVersion == 4 ? 4 : 16;
    }

    private int ipField(int inIpv4, int inIpv6) {
        require(ipVersion != 0, "IP");
        return network + (ipVersion == 4 ? inIpv4 : inIpv6);
    }

    private boolean isTcp() {
        return hasPorts && protocol() == PROTOCOL_TCP;
    }

    private int tcpHeaderLength() {
        return (byteAt(tcpField(12)) >> 4) * 4;
    }

    private int tcpField(int offset) {
        require(isTcp(), "TCP");
        return transport + offset;
    }

    private int byteAt(int index) {
        return Byte.toUnsignedInt(buffer.get(index));
    }

    private static void require(boolean present, String header) {
        if (!present) {
            throw new IllegalStateException("the frame has no " + header + " header");
        }
    }
}
