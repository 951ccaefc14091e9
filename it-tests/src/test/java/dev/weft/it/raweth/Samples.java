package dev.weft.it.raweth;

import dev.weft.raweth.flow.Field;
import dev.weft.raweth.flow.FlowRule;
import dev.weft.raweth.frame.Frame;
import dev.weft.raweth.frame.FrameBuilder;
import dev.weft.raweth.text.IpText;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.Map;
import java.util.Random;
import java.util.function.IntUnaryOperator;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Random frames and rules that often nearly match, and the plain matcher that says whether they do. */
final class Samples {
    private final Random random;

    Samples(long seed) {
        random = new Random(seed);
    }

    byte[] frame() {
        FrameBuilder builder = new FrameBuilder().macs(0x0200_0000_0000L | few(40), 0x0200_0000_0000L | few(40));
        if (random.nextBoolean()) {
            builder.vlan((int) few(11), (int) few(3), random.nextBoolean());
        }
        int kind = random.nextInt(8);
        if (kind == 0) {
            builder.etherType(0x88B5 + random.nextInt(2));
        } else if (kind > 1) {
            String prefix = kind % 2 == 0 ? "192.0.2." : "2001:db8:" + few(12) + "::" + few(12) + ":0:";
            builder.ip(IpText.parse(prefix + few(8)), IpText.parse(prefix + few(8)));
            builder.tos((int) few(8)).flowLabel((int) few(20));
            if (kind > 5) {
                builder.udp((int) few(16), (int) few(16));
            } else if (kind > 3) {
                builder.tcp((int) few(16), (int) few(16));
            }
        }
        ByteBuffer buffer = ByteBuffer.allocate(200).putInt(builder.headerLength(), (int) few(32));
        return Arrays.copyOf(buffer.array(), builder.build(buffer, 0, random.nextInt(60)));
    }

    /** Returns a frame that is cut short, or has a changed byte where lengths, versions and fragments are told. */
    byte[] damagedFrame() {
        byte[] frame = frame();
        frame[12 + random.nextInt(16)] ^= (byte) (1 << random.nextInt(8));
        return random.nextBoolean() ? frame : Arrays.copyOf(frame, random.nextInt(22, frame.length));
    }

    /** Returns a rule that {@code frame} matches, on about one in {@code rarity} of its fields. */
    FlowRule ruleFor(byte[] frame, int rarity, boolean onPayload) {
        FlowRule rule = FlowRule.ANY;
        for (Field field : Field.values()) {
            BigInteger value = valueOf(field, frame);
            BigInteger mask =
                    random.nextBoolean() ? field.fullMask() : new BigInteger(128, random).and(field.fullMask());
            if (value != null
                    && mask.signum() != 0
                    && random.nextInt(rarity) == 0
                    && (onPayload || field != Field.FIRST_WORD)) {
                rule = rule.with(field, value, mask);
            }
        }
        return rule;
    }

    private long few(int bits) {
        return random.nextInt(3) == 0 ? 1 : 1L << random.nextInt(bits);
    }

    static Predicate<FlowRule> matchedBy(byte[] frame) {
        Map<Field, BigInteger> values = new EnumMap<>(Field.class);
        Stream.of(Field.values()).forEach(field -> values.put(field, valueOf(field, frame)));
        return rule -> rule.matches().entrySet().stream().allMatch(entry -> {
            BigInteger actual = values.get(entry.getKey());
            return actual != null
                    && actual.and(entry.getValue().mask())
                            .equals(entry.getValue().value());
        });
    }

    private static BigInteger valueOf(Field field, byte[] bytes) {
        Frame frame = new Frame().wrap(ByteBuffer.wrap(bytes), 0, bytes.length);
        if (field.ipVersion() != 0 && field.ipVersion() != frame.ipVersion()) {
            return null;
        }
        return switch (field) {
            case DESTINATION_MAC -> BigInteger.valueOf(frame.destinationMac());
            case SOURCE_MAC -> BigInteger.valueOf(frame.sourceMac());
            case ETHER_TYPE -> BigInteger.valueOf(frame.etherType());
            case VLAN_ID -> frame.isTagged() ? BigInteger.valueOf(frame.vlanId()) : null;
            case VLAN_PRIORITY -> frame.isTagged() ? BigInteger.valueOf(frame.vlanPriority()) : null;
            case FIRST_WORD ->
                frame.networkOffset() + 4 <= bytes.length ? new BigInteger(1, bytes, frame.networkOffset(), 4) : null;
            case SOURCE_IPV4 -> address(1, frame::sourceIp);
            case DESTINATION_IPV4 -> address(1, frame::destinationIp);
            case SOURCE_IPV6 -> address(4, frame::sourceIp);
            case DESTINATION_IPV6 -> address(4, frame::destinationIp);
            case FLOW_LABEL -> BigInteger.valueOf(frame.flowLabel());
            case TOS -> frame.ipVersion() != 0 ? BigInteger.valueOf(frame.tos()) : null;
            case PROTOCOL -> frame.ipVersion() != 0 ? BigInteger.valueOf(frame.protocol()) : null;
            case SOURCE_PORT -> frame.hasPorts() ? BigInteger.valueOf(frame.sourcePort()) : null;
            case DESTINATION_PORT -> frame.hasPorts() ? BigInteger.valueOf(frame.destinationPort()) : null;
        };
    }

    private static BigInteger address(int words, IntUnaryOperator word) {
        ByteBuffer bytes = ByteBuffer.allocate(4 * words);
        IntStream.range(0, words).map(word).forEach(bytes::putInt);
        return new BigInteger(1, bytes.array());
    }
}
