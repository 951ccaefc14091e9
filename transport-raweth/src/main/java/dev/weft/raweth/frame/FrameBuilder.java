package dev.weft.raweth.frame;

import static dev.weft.raweth.frame.Ethernet.*;

import java.net.InetAddress;
import java.nio.ByteBuffer;

/**
 * Writes headers around a payload that is already in place. It keeps its fields between frames, and allocates nothing
 * but in {@link #ip}. A value out of range throws {@link IllegalArgumentException}. For one thread at a time.
 *
 * <pre>{@code
 * FrameBuilder builder = new FrameBuilder().macs(mine, theirs).ip(myIp, theirIp).udp(4000, 5000);
 * buffer.put(offset + builder.headerLength(), payload);
 * int frameLength = builder.build(buffer, offset, payload.length);
 * }</pre>
 */
public final class FrameBuilder {
    private static final int NONE = -1;
    private static final int IPV4_EXPERIMENTAL_PROTOCOL = 253;
    private static final int IPV6_NO_NEXT_HEADER = 59;
    private static final char DONT_FRAGMENT = 0x4000;
    private static final int TCP_PUSH_ACK = 0x18;

    private long sourceMac;
    private long destinationMac;
    private int tag = NONE;
    private int etherType = NONE;
    private byte[] ips = new byte[0];
    private int tos;
    private int ttl = 64;
    private int flowLabel;
    private int protocol = NONE;
    private int sourcePort;
    private int destinationPort;
    private int sequence = 1;
    private int acknowledgement = 1;
    private int tcpFlags = TCP_PUSH_ACK;
    private int window = 0xFFFF;

    /** Starts with an untagged Ethernet header that holds a length. */
    public FrameBuilder() {}

    /** Sets both MAC addresses. */
    public FrameBuilder macs(long source, long destination) {
        if ((source | destination) >>> 48 != 0) {
            throw new IllegalArgumentException("a MAC address has 48 bits");
        }
        sourceMac = source;
        destinationMac = destination;
        return this;
    }

    /** Adds an 802.1Q tag. With id 0 it carries only the priority. */
    public FrameBuilder vlan(int id, int priority, boolean dropEligible) {
        tag = within("a VLAN priority", priority, 7) << 13
                | (dropEligible ? 1 << 12 : 0)
                | within("a VLAN id", id, 4094);
        return this;
    }

    /** Sets the EtherType. Without this call the field holds the type of the IP header or, with none, the length. */
    public FrameBuilder etherType(int type) {
        checkType(type);
        etherType = type;
        return this;
    }

    /**
     * Adds an IPv4 or an IPv6 header, by the addresses' family. Unless {@link #udp} or {@link #tcp} follows, its
     * protocol is 253 (experimental) for IPv4 and 59 (no next header) for IPv6.
     */
    public FrameBuilder ip(InetAddress source, InetAddress destination) {
        byte[] from = source.getAddress();
        byte[] to = destination.getAddress();
        if (from.length != to.length) {
            throw new IllegalArgumentException(
                    source.getHostAddress() + " and " + destination.getHostAddress() + " are of different IP families");
        }
        ips = ByteBuffer.allocate(2 * from.length).put(from).put(to).array();
        return this;
    }

    /** Sets IPv4's type of service, or IPv6's traffic class. The default is 0. */
    public FrameBuilder tos(int value) {
        tos = within("a type of service", value, 0xFF);
        return this;
    }

    /** Sets IPv4's time to live, or IPv6's hop limit. The default is 64. */
    public FrameBuilder ttl(int value) {
        ttl = within("a time to live", value, 0xFF);
        return this;
    }

    /** Sets IPv6's flow label. The default is 0. */
    public FrameBuilder flowLabel(int value) {
        flowLabel = within("a flow label", value, 0xFFFFF);
        return this;
    }

    /** Adds a UDP header, in place of any TCP header. It needs {@link #ip}. */
    public FrameBuilder udp(int source, int destination) {
        return ports(PROTOCOL_UDP, source, destination);
    }

    /** Adds a TCP header without options, in place of any UDP header. It needs {@link #ip}. */
    public FrameBuilder tcp(int source, int destination) {
        return ports(PROTOCOL_TCP, source, destination);
    }

    /** Sets the rest of the TCP header. The defaults are 1, 1, PSH and ACK (0x18), and 65,535. */
    public FrameBuilder tcpState(int sequence, int acknowledgement, int flags, int window) {
        this.tcpFlags = within("the TCP flags", flags, 0xFF);
        this.window = within("a TCP window", window, 0xFFFF);
        this.sequence = sequence;
        this.acknowledgement = acknowledgement;
        return this;
    }

    /** Returns how far into the frame the payload starts. */
    public int headerLength() {
        return linkLength() + ipLength() + transportLength();
    }

    /**
     * Writes the headers at {@code offset} of the caller's big-endian buffer, with lengths and checksums for the
     * payload that follows them, and pads a short frame with zeros. The position and limit do not change.
     *
     * @return the frame's length, at least {@link Ethernet#MIN_FRAME_LENGTH}
     * @throws IllegalArgumentException if the headers contradict each other, or cannot express so long a payload
     * @throws IndexOutOfBoundsException if the frame would pass the buffer's limit; nothing is written then
     */
    public int build(ByteBuffer buffer, int offset, int payloadLength) {
        int type = typeField(payloadLength);
        int end = headerLength() + payloadLength;
        int frameLength = Math.max(end, MIN_FRAME_LENGTH);
        checkRoom(buffer, offset, frameLength);
        putMac(buffer, offset, destinationMac);
        putMac(buffer, offset + 6, sourceMac);
        if (tag != NONE) {
            buffer.putInt(offset + 12, TYPE_VLAN << 16 | tag);
        }
        int ip = offset + linkLength();
        buffer.putChar(ip - 2, (char) type);
        int segmentLength = transportLength() + payloadLength;
        if (ipLength() == IPV4_LENGTH) {
            writeIpv4(buffer, ip, segmentLength);
        } else if (ipLength() == IPV6_LENGTH) {
            writeIpv6(buffer, ip, segmentLength);
        }
        if (protocol != NONE) {
            writeTransport(buffer, ip + ipLength(), segmentLength);
        }
        for (int at = end; at < frameLength; at++) {
            buffer.put(offset + at, (byte) 0);
        }
        return frameLength;
    }

    private int typeField(int payloadLength) {
        if (ips.length == 0) {
            if (protocol != NONE) {
                throw new IllegalArgumentException("ports need IP addresses");
            }
            if (etherType == NONE) {
                return within("the payload of a frame without an EtherType", payloadLength, MAX_LENGTH_FIELD);
            }
            within("a payload", payloadLength, 0xFFFF);
            return etherType;
        }
        boolean isIpv4 = ipLength() == IPV4_LENGTH;
        within("an IP packet's payload", payloadLength, 0xFFFF - transportLength() - (isIpv4 ? IPV4_LENGTH : 0));
        int type = isIpv4 ? TYPE_IPV4 : TYPE_IPV6;
        return etherType == NONE ? type : etherType;
    }

    private void writeIpv4(ByteBuffer buffer, int at, int segmentLength) {
        buffer.putInt(at, 0x45 << 24 | tos << 16 | (IPV4_LENGTH + segmentLength))
                .putInt(at + 4, DONT_FRAGMENT)
                .putInt(at + 8, ttl << 24 | (protocol == NONE ? IPV4_EXPERIMENTAL_PROTOCOL : protocol) << 16)
                .put(at + 12, ips)
                .putChar(at + 10, (char) InternetChecksum.of(buffer, at, IPV4_LENGTH));
    }

    private void writeIpv6(ByteBuffer buffer, int at, int segmentLength) {
        buffer.putInt(at, 6 << 28 | tos << 20 | flowLabel)
                .putInt(at + 4, segmentLength << 16 | (protocol == NONE ? IPV6_NO_NEXT_HEADER : protocol) << 8 | ttl)
                .put(at + 8, ips);
    }

    private void writeTransport(ByteBuffer buffer, int at, int length) {
        buffer.putInt(at, sourcePort << 16 | destinationPort);
        if (protocol == PROTOCOL_UDP) {
            buffer.putInt(at + 4, length << 16);
        } else {
            buffer.putInt(at + 4, sequence)
                    .putInt(at + 8, acknowledgement)
                    .putInt(at + 12, (TCP_LENGTH / 4) << 28 | tcpFlags << 16 | window)
                    .putInt(at + 16, 0);
        }
        int checksum = InternetChecksum.ofSegment(buffer, at - ips.length, ips.length / 2, protocol, at, length);
        if (protocol == PROTOCOL_UDP) {
            // To UDP, 0 means that there is no checksum.
            buffer.putChar(at + 6, (char) (checksum == 0 ? 0xFFFF : checksum));
        } else {
            buffer.putChar(at + 16, (char) checksum);
        }
    }

    private FrameBuilder ports(int protocol, int source, int destination) {
        this.sourcePort = within("a port", source, 0xFFFF);
        this.destinationPort = within("a port", destination, 0xFFFF);
        this.protocol = protocol;
        return this;
    }

    private int linkLength() {
        return tag == NONE ? HEADER_LENGTH : HEADER_LENGTH + TAG_LENGTH;
    }

    private int ipLength() {
        return switch (ips.length) {
            case 0 -> 0;
            case 8 -> IPV4_LENGTH;
            default -> IPV6_LENGTH;
        };
    }

    private int transportLength() {
        return switch (protocol) {
            case PROTOCOL_UDP -> UDP_LENGTH;
            case PROTOCOL_TCP -> TCP_LENGTH;
            default -> 0;
        };
    }

    private static int within(String what, int value, int max) {
        if (value < 0 || value > max) {
            throw new IllegalArgumentException(what + " must be from 0 to " + max + ", not " + value);
        }
        return value;
    }
}
