package dev.weft.raweth.verbs;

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
    private static final int ATTRIBUTES_SIZE = 20;
    private static final int ATTRIBUTE_SNIFFER = 3;
    private static final int LONGEST = ATTRIBUTES_SIZE + 40 + 88 + 16;

    private final FlowRule rule;
    private final ByteBuffer bytes = ByteBuffer.allocate(LONGEST).order(ByteOrder.nativeOrder());
    private int count;
    private int values;
    private int masks;

    /** An {@code ibv_flow_spec_*}: its type, its size, and where its values and its masks begin. */
    private record Spec(int type, int size, int values, int masks) {}

    private static final Spec ETHERNET = new Spec(0x20, 40, 6, 22);
    private static final Spec IPV4 = new Spec(0x30, 24, 8, 16);
    private static final Spec IPV4_EXTENDED = new Spec(0x32, 32, 8, 20);
    private static final Spec IPV6 = new Spec(0x31, 88, 8, 48);
    private static final Spec TCP = new Spec(0x40, 16, 6, 10);
    private static final Spec UDP = new Spec(0x41, 16, 6, 10);

    private FlowSpecs(FlowRule rule) {
        this.rule = rule;
        bytes.position(ATTRIBUTES_SIZE);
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
            bytes.putInt(4, ATTRIBUTE_SNIFFER);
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
            put(0, Field.DESTINATION_PORT, 0);
            put(2, Field.SOURCE_PORT, 0);
        }
        bytes.putShort(8, (short) bytes.position()).put(12, (byte) count).put(13, (byte) port);
        return Arrays.copyOf(bytes.array(), bytes.position());
    }

    private void writeEthernet(int version) {
        begin(ETHERNET);
        put(0, Field.DESTINATION_MAC, 0);
        put(6, Field.SOURCE_MAC, 0);
        if (version == NONE) {
            put(12, Field.ETHER_TYPE, 0);
        }
        put(14, Field.VLAN_ID, 0);
        put(14, Field.VLAN_PRIORITY, 5);
    }

    private void writeIpv4(int protocol) {
        // mlx4 knows only the short form, and no EtherType beside it.
        boolean matchesProtocol = protocol == NONE && rule.matches().containsKey(Field.PROTOCOL);
        begin(matchesProtocol || rule.matches().containsKey(Field.TOS) ? IPV4_EXTENDED : IPV4);
        put(0, Field.SOURCE_IPV4, 0);
        put(4, Field.DESTINATION_IPV4, 0);
        if (matchesProtocol) {
            put(8, Field.PROTOCOL, 0);
        }
        put(9, Field.TOS, 0);
    }

    private void writeIpv6(int protocol) {
        begin(IPV6);
        put(0, Field.SOURCE_IPV6, 0);
        put(16, Field.DESTINATION_IPV6, 0);
        put(33, Field.FLOW_LABEL, 0);
        if (protocol == NONE) {
            put(36, Field.PROTOCOL, 0);
        }
        put(37, Field.TOS, 0);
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
