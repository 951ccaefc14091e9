package dev.weft.cli.raweth;

import dev.weft.cli.CommandFailure;
import dev.weft.cli.Output;
import dev.weft.raweth.flow.Field;
import dev.weft.raweth.flow.FlowRule;
import dev.weft.raweth.frame.Ethernet;
import dev.weft.raweth.frame.FrameBuilder;
import dev.weft.raweth.io.FrameSocket;
import dev.weft.raweth.text.IpText;
import dev.weft.spi.NetworkDevice;
import java.math.BigInteger;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import java.util.OptionalInt;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** What the flags mean: the frames that this end sends, and the rules that select them. It needs no device. */
final class Traffic {
    static final int SMALLEST_SIZE = Ethernet.MIN_FRAME_LENGTH + Ethernet.FCS_LENGTH;

    /** A client that waits for replies needs two rules for each flow. */
    private static final int MOST_FLOWS = FrameSocket.MAX_RULES / 2;

    private static final int ROTATING_PRIORITY = 8;
    private static final int LAST_PORT = 0xFFFF;

    /** For a payload too long for the length field: the second of IEEE's experimental types. */
    private static final int JUMBO_TYPE = 0x88B6;

    final @Nullable Long ownMac;
    private final @Nullable Long peerMac;
    private final FrameOptions flags;
    private final boolean isClient;
    private final FrameBuilder builder = new FrameBuilder();
    private final @Nullable Integer etherType;
    private final @Nullable InetAddress clientIp;
    private final @Nullable InetAddress serverIp;
    private final boolean hasIps;
    private final boolean isIpv6;
    private final boolean hasPorts;
    private final int clientPort;
    private final int serverPort;
    private final boolean tagged;
    private final int vlanId;
    private final int vlanPriority;
    private int payloadLength;

    Traffic(FrameOptions flags, boolean isClient) {
        flags.placeEnds(isClient);
        this.flags = flags;
        this.isClient = isClient;
        ownMac = parse("-B", flags.ownMac, Ethernet::parseMac);
        peerMac = parse("-E", flags.peerMac, Ethernet::parseMac);
        etherType = parse("-Y", flags.etherType, Traffic::parseEtherType);
        clientIp = parse("-j", flags.clientIp, IpText::parse);
        serverIp = parse("-J", flags.serverIp, IpText::parse);
        hasIps = clientIp != null || serverIp != null;
        isIpv6 = clientIp instanceof Inet6Address || serverIp instanceof Inet6Address;
        hasPorts = flags.clientPort != null;
        clientPort = Limits.within("-k", Objects.requireNonNullElse(flags.clientPort, 0), 0, LAST_PORT);
        serverPort = Limits.within("-K", Objects.requireNonNullElse(flags.serverPort, 0), 0, LAST_PORT);
        tagged = flags.tagged || flags.vlanId != null || flags.vlanPriority != null;
        vlanId = Limits.within("--vlan_id", Objects.requireNonNullElse(flags.vlanId, 1), 0, 4094);
        vlanPriority =
                Limits.within("--vlan_pcp", Objects.requireNonNullElse(flags.vlanPriority, 1), 0, ROTATING_PRIORITY);
        checkCombination();
        builder.tos(Limits.within("--tos", Objects.requireNonNullElse(flags.tos, 0), 0, 0xFF))
                .ttl(Limits.within("-L", Objects.requireNonNullElse(flags.hopLimit, 64), 0, 0xFF))
                .flowLabel(Limits.within("--flow_label", Objects.requireNonNullElse(flags.flowLabel, 0), 0, 0xFFFFF));
        if (etherType != null) {
            builder.etherType(etherType);
        }
        if (hasIps) {
            InetAddress unspecified = IpText.parse(isIpv6 ? "::" : "0.0.0.0");
            InetAddress client = Objects.requireNonNullElse(clientIp, unspecified);
            InetAddress server = Objects.requireNonNullElse(serverIp, unspecified);
            builder.ip(isClient ? client : server, isClient ? server : client);
        }
        selectFlow(0);
    }

    private void checkCombination() {
        require(
                clientIp == null || serverIp == null || clientIp.getClass() == serverIp.getClass(),
                "-j and -J must be of one IP family");
        require(hasPorts == (flags.serverPort != null), "give both -k and -K, or neither");
        require(hasIps || !hasPorts, "ports need IP addresses: give -j and -J");
        require(
                hasIps || (flags.tos == null && flags.hopLimit == null),
                "--tos and -L need IP addresses: give -j and -J");
        require(isIpv6 || !flags.ipv6, "--raw_ipv6 needs IPv6 addresses in -j and -J");
        require(isIpv6 || flags.flowLabel == null, "--flow_label needs IPv6 addresses in -j and -J");
        require(hasPorts || !flags.tcp, "--tcp needs ports: give -k and -K");
        require(hasPorts || flags.flows <= 1, "--flows needs ports: give -k and -K");
        Limits.within("--flows_burst", flags.flowsBurst, 1, LAST_PORT);
        require(flags.flows > 1 || flags.flowsBurst == 1, "--flows_burst needs several flows: give --flows");
        require(ownMac == null || (ownMac >> 40 & 1) == 0, "-B must not be a multicast or broadcast address");
        requirePortsFor(Limits.within("--flows", flags.flows, 1, MOST_FLOWS));
    }

    void requirePortsFor(int flows) {
        int last = Math.max(clientPort, serverPort) + flows - 1;
        require(last <= LAST_PORT, flows + " flows would need port " + last + ", and the last is " + LAST_PORT);
    }

    private static int parseEtherType(String text) {
        if (!text.matches("(0[xX])?\\p{XDigit}{1,4}")) {
            throw new IllegalArgumentException("'" + text + "' is not up to four hexadecimal digits, as in 0x88b5");
        }
        int type = HexFormat.fromHexDigits(text.replaceFirst("^0[xX]", ""));
        Ethernet.checkType(type);
        return type;
    }

    static <T> @Nullable T parse(String flag, @Nullable String text, Function<String, T> parser) {
        try {
            return text == null ? null : parser.apply(text);
        } catch (IllegalArgumentException e) {
            throw CommandFailure.usage(flag + ": " + e.getMessage());
        }
    }

    private static void require(boolean condition, String otherwise) {
        if (!condition) {
            throw CommandFailure.usage(otherwise);
        }
    }

    /** Returns the size, with its FCS, nearest to {@code wanted} or else {@code usual} that headers and MTU allow. */
    int size(@Nullable Integer wanted, int usual, NetworkDevice device, Output output) {
        int headers = builder.headerLength() + Ethernet.FCS_LENGTH;
        int least = Math.max(SMALLEST_SIZE, headers);
        int most = device.mtu() + Ethernet.HEADER_LENGTH + Ethernet.FCS_LENGTH + (tagged ? Ethernet.TAG_LENGTH : 0);
        String mtu = "the MTU of " + device.name() + " is " + device.mtu();
        require(least <= most, "the headers and FCS take " + headers + " bytes, and " + mtu);
        if (wanted == null) {
            return Math.min(most, Math.max(usual, headers + Integer.BYTES));
        }
        require(wanted > 0, "-s must be at least 1, not " + wanted);
        // perftest does the same, so the command lines in its manual rely on it.
        int size = Math.min(most, Math.max(least, wanted));
        if (size != wanted) {
            output.note("using -s " + size + ", not " + wanted + ": "
                    + (size < wanted ? mtu : "no frame with these headers and its FCS is shorter"));
        }
        return size;
    }

    /** Fixes what {@link #write} writes. */
    void prepare(long sourceMac, int size) {
        if (peerMac == null) {
            throw CommandFailure.usage("a sender needs the other end's MAC address: give -E");
        }
        builder.macs(sourceMac, peerMac);
        payloadLength = size - Ethernet.FCS_LENGTH - builder.headerLength();
        if (etherType == null && !hasIps && payloadLength > Ethernet.MAX_LENGTH_FIELD) {
            builder.etherType(JUMBO_TYPE);
        }
    }

    /** Returns how many of a frame's last bytes hold its number: up to four, as the payload allows. */
    int numberLength() {
        return Math.min(Integer.BYTES, payloadLength);
    }

    /** Writes frame {@code number} at the position of {@code room}, and returns its length. */
    int write(ByteBuffer room, long number) {
        selectFlow(number);
        int end = room.position() + builder.headerLength() + payloadLength;
        for (int i = 0; i < numberLength(); i++) {
            room.put(end - 1 - i, (byte) (number >> (8 * i)));
        }
        return builder.build(room, room.position(), payloadLength);
    }

    private void selectFlow(long number) {
        if (tagged) {
            builder.vlan(vlanId, vlanPriority == ROTATING_PRIORITY ? (int) (number & 7) : vlanPriority, false);
        }
        if (hasPorts) {
            long turn = number / flags.flowsBurst;
            int flow = (int) (turn % flags.flows);
            int source = flow + (isClient ? clientPort : serverPort);
            int destination = flow + (isClient ? serverPort : clientPort);
            if (flags.tcp) {
                long earlierInFlow = turn / flags.flows * flags.flowsBurst + number % flags.flowsBurst;
                builder.tcp(source, destination).tcpState(1 + (int) earlierInFlow * payloadLength, 1, 0x18, 0xFFFF);
            } else {
                builder.udp(source, destination);
            }
        }
    }

    /** Returns the EtherType of all frames, if they have one that is known and no tag. */
    OptionalInt untaggedType() {
        if (tagged || (etherType == null && !hasIps)) {
            return OptionalInt.empty();
        }
        return OptionalInt.of(etherType != null ? etherType : ipType());
    }

    private int ipType() {
        return isIpv6 ? Ethernet.TYPE_IPV6 : Ethernet.TYPE_IPV4;
    }

    /** Returns a rule for each flow, for the client's frames or, if {@code reversed}, a server's replies. */
    List<FlowRule> rules(FlowRule base, boolean reversed) {
        return IntStream.range(0, flags.flows)
                .mapToObj(flow -> rule(base, flow, reversed))
                .toList();
    }

    FlowRule rule(FlowRule base, int flow, boolean reversed) {
        FlowRule rule = with(with(base, Field.VLAN_ID, tagged ? vlanId : null), Field.ETHER_TYPE, etherType);
        // Under another EtherType, nothing takes the next header for IP.
        if (!hasIps || (etherType != null && etherType != ipType())) {
            return rule;
        }
        rule = withIp(rule, isIpv6 ? Field.SOURCE_IPV6 : Field.SOURCE_IPV4, reversed ? serverIp : clientIp);
        rule = withIp(rule, isIpv6 ? Field.DESTINATION_IPV6 : Field.DESTINATION_IPV4, reversed ? clientIp : serverIp);
        rule = with(with(rule, Field.TOS, flags.tos), Field.FLOW_LABEL, flags.flowLabel);
        if (!hasPorts) {
            return rule;
        }
        return rule.with(Field.PROTOCOL, flags.tcp ? Ethernet.PROTOCOL_TCP : Ethernet.PROTOCOL_UDP)
                .with(Field.SOURCE_PORT, (long) flow + (reversed ? serverPort : clientPort))
                .with(Field.DESTINATION_PORT, (long) flow + (reversed ? clientPort : serverPort));
    }

    private static FlowRule withIp(FlowRule rule, Field field, @Nullable InetAddress address) {
        return address == null ? rule : rule.with(field, new BigInteger(1, address.getAddress()), field.fullMask());
    }

    private static FlowRule with(FlowRule rule, Field field, @Nullable Integer value) {
        return value == null ? rule : rule.with(field, value);
    }
}
