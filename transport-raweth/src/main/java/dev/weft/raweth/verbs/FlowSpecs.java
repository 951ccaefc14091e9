package dev.weft.raweth.verbs;

import static dev.weft.raweth.verbs.FlowAbi.*;

import dev.weft.raweth.flow.Field;
import dev.weft.raweth.flow.FlowRule;
import dev.weft.raweth.frame.Ethernet;
import dev.weft.spi.TransportException;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Compiles a rule to what {@code ibv_create_flow} takes: an {@code ibv_flow_attr} and a specification per header. */
final class FlowSpecs {
    private static final int NONE = 0;
    private static final int LONGEST =
            SIZEOF_IBV_FLOW_ATTR + SIZEOF_IBV_FLOW_SPEC_ETH + SIZEOF_IBV_FLOW_SPEC_IPV6 + SIZEOF_IBV_FLOW_SPEC_TCP_UDP;

    private final FlowRule rule;
    private final ByteBuffer bytes = ByteBuffer.allocate(LONGEST).order(ByteOrder.nativeOrder());
    private int count;
    private int values;
    private int masks;

    /** An {@code ibv_flow_spec_*}: its type, its size, and where its values and its masks begin. */
    private record Spec(int type, int size, int values, int masks) {}

    private static final Spec ETHERNET =
            new Spec(IBV_FLOW_SPEC_ETH, SIZEOF_IBV_FLOW_SPEC_ETH, IBV_FLOW_SPEC_ETH__VAL, IBV_FLOW_SPEC_ETH__MASK);
    private static final Spec IPV4 =
            new Spec(IBV_FLOW_SPEC_IPV4, SIZEOF_IBV_FLOW_SPEC_IPV4, IBV_FLOW_SPEC_IPV4__VAL, IBV_FLOW_SPEC_IPV4__MASK);
    private static final Spec IPV4_EXTENDED = new Spec(
            IBV_FLOW_SPEC_IPV4_EXT,
            SIZEOF_IBV_FLOW_SPEC_IPV4_EXT,
            IBV_FLOW_SPEC_IPV4_EXT__VAL,
            IBV_FLOW_SPEC_IPV4_EXT__MASK);
    private static final Spec IPV6 =
            new Spec(IBV_FLOW_SPEC_IPV6, SIZEOF_IBV_FLOW_SPEC_IPV6, IBV_FLOW_SPEC_IPV6__VAL, IBV_FLOW_SPEC_IPV6__MASK);
    private static final Spec TCP = new Spec(
            IBV_FLOW_SPEC_TCP, SIZEOF_IBV_FLOW_SPEC_TCP_UDP, IBV_FLOW_SPEC_TCP_UDP__VAL, IBV_FLOW_SPEC_TCP_UDP__MASK);
    private static final Spec UDP = new Spec(
            IBV_FLOW_SPEC_UDP, SIZEOF_IBV_FLOW_SPEC_TCP_UDP, IBV_FLOW_SPEC_TCP_UDP__VAL, IBV_FLOW_SPEC_TCP_UDP__MASK);

    private FlowSpecs(FlowRule rule) {
        this.rule = rule;
        bytes.position(SIZEOF_IBV_FLOW_ATTR);
    }

    /** Returns one flow for each IP version and protocol that the rule leaves open, since a flow must name both. */
    static List<byte[]> compile(FlowRule rule, int port) throws TransportException {
        if (rule.matches().containsKey(Field.FIRST_WORD)) {
            throw new TransportException(
                    "an adapter cannot match on " + Field.FIRST_WORD, "leave it out, or set raweth.backend = packet");
        }
        List<byte[]> flows = new ArrayList<>();
        for (int version : rule.needsIp() ? rule.ipVersions() : List.of(NONE)) {
            for (int protocol : rule.needsPorts() ? rule.portProtocols() : List.of(NONE)) {
                flows.add(new FlowSpecs(rule).write(port, version, protocol));
            }
        }
        return flows;
    }

    private byte[] write(int port, int version, int protocol) {
        if (rule.equals(FlowRule.ANY)) {
            // An ordinary rule would take all traffic away from the kernel. A sniffer gets copies.
            bytes.putInt(IBV_FLOW_ATTR__TYPE, IBV_FLOW_ATTR_SNIFFER);
        } else {
            writeEthernet(version);
        }
        if (version == 4) {
            writeIpv4(protocol);
        } else if (version == 6) {
            writeIpv6(protocol);
        }
        if (protocol != NONE) {
            begin(protocol == Ethernet.PROTOCOL_TCP ? TCP : UDP);
            put(IBV_FLOW_TCP_UDP_FILTER__DST_PORT, Field.DESTINATION_PORT, 0);
            put(IBV_FLOW_TCP_UDP_FILTER__SRC_PORT, Field.SOURCE_PORT, 0);
        }
        bytes.putShort(IBV_FLOW_ATTR__SIZE, (short) bytes.position())
                .put(IBV_FLOW_ATTR__NUM_OF_SPECS, (byte) count)
                .put(IBV_FLOW_ATTR__PORT, (byte) port);
        return Arrays.copyOf(bytes.array(), bytes.position());
    }

    private void writeEthernet(int version) {
        begin(ETHERNET);
        put(IBV_FLOW_ETH_FILTER__DST_MAC, Field.DESTINATION_MAC, 0);
        put(IBV_FLOW_ETH_FILTER__SRC_MAC, Field.SOURCE_MAC, 0);
        if (version == NONE) {
            put(IBV_FLOW_ETH_FILTER__ETHER_TYPE, Field.ETHER_TYPE, 0);
        }
        put(IBV_FLOW_ETH_FILTER__VLAN_TAG, Field.VLAN_ID, 0);
        put(IBV_FLOW_ETH_FILTER__VLAN_TAG, Field.VLAN_PRIORITY, 5);
    }

    private void writeIpv4(int protocol) {
        // mlx4 knows only the short form, and no EtherType beside it.
        boolean matchesProtocol = protocol == NONE && rule.matches().containsKey(Field.PROTOCOL);
        begin(matchesProtocol || rule.matches().containsKey(Field.TOS) ? IPV4_EXTENDED : IPV4);
        put(IBV_FLOW_IPV4_FILTER__SRC_IP, Field.SOURCE_IPV4, 0);
        put(IBV_FLOW_IPV4_FILTER__DST_IP, Field.DESTINATION_IPV4, 0);
        if (matchesProtocol) {
            put(IBV_FLOW_IPV4_EXT_FILTER__PROTO, Field.PROTOCOL, 0);
        }
        put(IBV_FLOW_IPV4_EXT_FILTER__TOS, Field.TOS, 0);
    }

    private void writeIpv6(int protocol) {
        begin(IPV6);
        put(IBV_FLOW_IPV6_FILTER__SRC_IP, Field.SOURCE_IPV6, 0);
        put(IBV_FLOW_IPV6_FILTER__DST_IP, Field.DESTINATION_IPV6, 0);
        // The label fills the last three bytes of a big-endian word.
        put(IBV_FLOW_IPV6_FILTER__FLOW_LABEL + 1, Field.FLOW_LABEL, 0);
        if (protocol == NONE) {
            put(IBV_FLOW_IPV6_FILTER__NEXT_HDR, Field.PROTOCOL, 0);
        }
        put(IBV_FLOW_IPV6_FILTER__TRAFFIC_CLASS, Field.TOS, 0);
    }

    private void begin(Spec spec) {
        int at = bytes.position();
        bytes.putInt(spec.type).putShort((short) spec.size).position(at + spec.size);
        values = at + spec.values;
        masks = at + spec.masks;
        count++;
    }

    private void put(int offset, Field field, int shift) {
        FlowRule.Match match = rule.matches().get(field);
        if (match != null) {
            merge(values + offset, field, match.value().shiftLeft(shift));
            merge(masks + offset, field, match.mask().shiftLeft(shift));
        }
    }

    private void merge(int at, Field field, BigInteger number) {
        byte[] bits = field.toBytes(number);
        for (int i = 0; i < bits.length; i++) {
            bytes.put(at + i, (byte) (bytes.get(at + i) | bits[i]));
        }
    }
}
