package dev.weft.raweth.packet;

import dev.weft.raweth.flow.Field;
import dev.weft.raweth.flow.FlowRule;
import dev.weft.raweth.frame.Frame;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.function.Function;

/**
 * Lays out all that a rule can match in sixteen words, as many as a classic BPF program has of scratch memory. The
 * words that rules most often share come first.
 */
final class FlowKey {
    static final int WORDS = 16;

    /** The flags below, the type of service and the protocol. */
    static final int HEADERS = 0;

    static final int TAG_AND_TYPE = 1;
    static final int MACS = 2;
    static final int FIRST_WORD = 5;
    static final int SOURCE_IP = 6;
    static final int DESTINATION_IP = 10;
    static final int FLOW_LABEL = 14;
    static final int PORTS = 15;

    static final int HAS_TAG = 1 << 16;
    static final int HAS_FIRST_WORD = 1 << 17;
    static final int HAS_IP = 1 << 18;
    static final int HAS_IPV4 = 1 << 19;
    static final int HAS_IPV6 = 1 << 20;
    static final int HAS_PORTS = 1 << 21;

    private FlowKey() {}

    /** Returns the words that a rule wants, or its masks, depending on {@code part}. */
    static int[] of(FlowRule rule, Function<FlowRule.Match, BigInteger> part) {
        int[] key = new int[WORDS];
        rule.matches().forEach((field, match) -> {
            Place place = placeOf(field);
            key[HEADERS] |= place.flags;
            BigInteger bits = part.apply(match).shiftLeft(place.shift);
            for (int word = place.lastWord; bits.signum() != 0; word--) {
                key[word] |= bits.intValue();
                bits = bits.shiftRight(Integer.SIZE);
            }
        });
        return key;
    }

    /** Fills in the key of a frame. Words of absent headers keep old values, which the flags keep rules from seeing. */
    static void read(Frame frame, ByteBuffer buffer, int offset, int[] key) {
        int headers = 0;
        key[TAG_AND_TYPE] = frame.etherType();
        if (frame.isTagged()) {
            headers |= HAS_TAG;
            key[TAG_AND_TYPE] |= frame.vlanPriority() << 29 | frame.vlanId() << 16;
        }
        for (int word = 0; word < 3; word++) {
            key[MACS + word] = buffer.getInt(offset + 4 * word);
        }
        if (frame.networkOffset() + Integer.BYTES <= offset + frame.length()) {
            headers |= HAS_FIRST_WORD;
            key[FIRST_WORD] = buffer.getInt(frame.networkOffset());
        }
        if (frame.ipVersion() != 0) {
            boolean isIpv4 = frame.ipVersion() == 4;
            headers |= HAS_IP | (isIpv4 ? HAS_IPV4 : HAS_IPV6) | frame.tos() << 8 | frame.protocol();
            for (int word = 0; word < (isIpv4 ? 1 : 4); word++) {
                key[SOURCE_IP + word] = frame.sourceIp(word);
                key[DESTINATION_IP + word] = frame.destinationIp(word);
            }
            key[FLOW_LABEL] = isIpv4 ? 0 : frame.flowLabel();
        }
        if (frame.hasPorts()) {
            headers |= HAS_PORTS;
            key[PORTS] = frame.sourcePort() << 16 | frame.destinationPort();
        }
        key[HEADERS] = headers;
    }

    private static Place placeOf(Field field) {
        return switch (field) {
            case DESTINATION_MAC -> new Place(MACS + 1, 16, 0);
            case SOURCE_MAC -> new Place(MACS + 2, 0, 0);
            case ETHER_TYPE -> new Place(TAG_AND_TYPE, 0, 0);
            case VLAN_ID -> new Place(TAG_AND_TYPE, 16, HAS_TAG);
            case VLAN_PRIORITY -> new Place(TAG_AND_TYPE, 29, HAS_TAG);
            case FIRST_WORD -> new Place(FIRST_WORD, 0, HAS_FIRST_WORD);
            case SOURCE_IPV4 -> new Place(SOURCE_IP, 0, HAS_IP | HAS_IPV4);
            case DESTINATION_IPV4 -> new Place(DESTINATION_IP, 0, HAS_IP | HAS_IPV4);
            case SOURCE_IPV6 -> new Place(SOURCE_IP + 3, 0, HAS_IP | HAS_IPV6);
            case DESTINATION_IPV6 -> new Place(DESTINATION_IP + 3, 0, HAS_IP | HAS_IPV6);
            case FLOW_LABEL -> new Place(FLOW_LABEL, 0, HAS_IP | HAS_IPV6);
            case TOS -> new Place(HEADERS, 8, HAS_IP);
            case PROTOCOL -> new Place(HEADERS, 0, HAS_IP);
            case SOURCE_PORT -> new Place(PORTS, 16, HAS_IP | HAS_PORTS);
            case DESTINATION_PORT -> new Place(PORTS, 0, HAS_IP | HAS_PORTS);
        };
    }

    /** Where a field's lowest bit lies, and the flags of the headers that it needs. */
    private record Place(int lastWord, int shift, int flags) {}
}
