package dev.weft.raweth.flow;

import dev.weft.raweth.frame.Ethernet;
import java.math.BigInteger;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Selects the frames in which every named field has a value, under a mask. Immutable. It prints and parses as in
 * {@code vlan-id 7 src-ip4 10.0.0.0/8 dst-port 4096/0xf000}. A bad rule throws {@link IllegalArgumentException}.
 *
 * @param matches what each field must hold, in the order of the fields
 */
public record FlowRule(Map<Field, Match> matches) {
    /** The rule that every frame matches. */
    public static final FlowRule ANY = new FlowRule(Map.of());

    /** The bits of a field that count, and their values. The other bits of {@code value} are cleared. */
    public record Match(BigInteger value, BigInteger mask) {
        public Match {
            value = value.and(mask);
        }

        /** Returns whether a field that holds {@code actual} matches. */
        public boolean accepts(long actual) {
            return BigInteger.valueOf(actual).and(mask).equals(value);
        }
    }

    public FlowRule {
        Map<Field, Match> sorted = new EnumMap<>(Field.class);
        sorted.putAll(matches);
        matches = Collections.unmodifiableMap(sorted);
    }

    /** Reads what {@link #toString} prints. */
    public static FlowRule parse(String text) {
        String[] words = text.strip().split("\\s+", -1);
        if (words.length == 1 && words[0].equals("any")) {
            return ANY;
        }
        FlowRule rule = ANY;
        for (int i = 0; i < words.length; i += 2) {
            Field field = Field.named(words[i]);
            if (i + 1 == words.length || rule.matches.containsKey(field)) {
                throw new IllegalArgumentException(field + " needs exactly one value");
            }
            String[] parts = words[i + 1].split("/", 2);
            rule = rule.with(
                    field, field.parse(parts[0]), parts.length == 1 ? field.fullMask() : field.parseMask(parts[1]));
        }
        return rule;
    }

    /** Returns this rule with an exact match on one more field. */
    public FlowRule with(Field field, long value) {
        return with(field, BigInteger.valueOf(value), field.fullMask());
    }

    /** Returns this rule with exact matches on both IP addresses. */
    public FlowRule withIps(InetAddress source, InetAddress destination) {
        return withIp(Field.SOURCE_IPV4, Field.SOURCE_IPV6, source)
                .withIp(Field.DESTINATION_IPV4, Field.DESTINATION_IPV6, destination);
    }

    private FlowRule withIp(Field ipv4, Field ipv6, InetAddress address) {
        Field field = address.getAddress().length == 4 ? ipv4 : ipv6;
        return with(field, new BigInteger(1, address.getAddress()), field.fullMask());
    }

    /** Returns this rule with a masked match on one more field. */
    public FlowRule with(Field field, BigInteger value, BigInteger mask) {
        for (BigInteger number : List.of(value, mask)) {
            if (number.andNot(field.fullMask()).signum() != 0) {
                throw new IllegalArgumentException(
                        field + " must be from 0 to " + field.fullMask() + ", not " + number);
            }
        }
        if (mask.signum() == 0) {
            throw new IllegalArgumentException("the mask of " + field + " selects no bits; leave the field out");
        }
        Map<Field, Match> more = new HashMap<>(matches);
        more.put(field, new Match(value, mask));
        FlowRule rule = new FlowRule(more);
        if ((rule.needsIp() && rule.ipVersions().isEmpty())
                || (rule.needsPorts() && rule.portProtocols().isEmpty())) {
            throw new IllegalArgumentException("no frame can match the rule '" + rule + "'");
        }
        return rule;
    }

    /** Returns whether only frames with an IP header can match. */
    public boolean needsIp() {
        return needsPorts()
                || matches.keySet().stream()
                        .anyMatch(field -> field.ipVersion() != 0 || field == Field.TOS || field == Field.PROTOCOL);
    }

    /** Returns whether only frames with a UDP or TCP header can match. */
    public boolean needsPorts() {
        return matches.containsKey(Field.SOURCE_PORT) || matches.containsKey(Field.DESTINATION_PORT);
    }

    /** Returns those of the IP versions 4 and 6 that a matching frame can have. */
    public List<Integer> ipVersions() {
        return Stream.of(4, 6)
                .filter(version -> allows(Field.ETHER_TYPE, version == 4 ? Ethernet.TYPE_IPV4 : Ethernet.TYPE_IPV6))
                .filter(version -> matches.keySet().stream()
                        .allMatch(field -> field.ipVersion() == 0 || field.ipVersion() == version))
                .toList();
    }

    /** Returns those of the protocols TCP and UDP that a matching frame can have. */
    public List<Integer> portProtocols() {
        return Stream.of(Ethernet.PROTOCOL_TCP, Ethernet.PROTOCOL_UDP)
                .filter(protocol -> allows(Field.PROTOCOL, protocol))
                .toList();
    }

    private boolean allows(Field field, long value) {
        Match match = matches.get(field);
        return match == null || match.accepts(value);
    }

    @Override
    public String toString() {
        List<String> parts = new ArrayList<>();
        matches.forEach((field, match) -> parts.add(field + " " + field.format(match.value())
                + (match.mask().equals(field.fullMask()) ? "" : "/" + field.format(match.mask()))));
        return parts.isEmpty() ? "any" : String.join(" ", parts);
    }
}
