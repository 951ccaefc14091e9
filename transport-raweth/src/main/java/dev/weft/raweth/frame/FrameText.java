package dev.weft.raweth.frame;

import dev.weft.raweth.text.IpText;
import java.nio.ByteBuffer;
import java.util.StringJoiner;
import java.util.function.IntUnaryOperator;

/** Prints a frame header by header. */
final class FrameText {
    private final StringJoiner lines = new StringJoiner("\n");

    private FrameText() {}

    static String describe(Frame frame) {
        FrameText text = new FrameText();
        text.addLink(frame);
        if (frame.ipVersion() != 0) {
            text.addIp(frame);
        }
        if (frame.hasPorts()) {
            text.addPorts(frame);
        }
        text.add("Payload", frame.payloadLength() + " bytes" + (frame.isIntact() ? "" : ", bad length or checksum"));
        return text.lines.toString();
    }

    private void addLink(Frame frame) {
        int type = frame.etherType();
        add(
                "Ethernet",
                Ethernet.formatMac(frame.sourceMac()) + " > " + Ethernet.formatMac(frame.destinationMac())
                        + (type <= Ethernet.MAX_LENGTH_FIELD ? ", length " + type : ", type 0x%04x".formatted(type)));
        if (frame.isTagged()) {
            add(
                    "802.1Q",
                    "id " + frame.vlanId() + ", priority " + frame.vlanPriority() + ", DEI "
                            + (frame.isDropEligible() ? 1 : 0));
        }
    }

    private void addIp(Frame frame) {
        String ends = address(frame, frame::sourceIp) + " > " + address(frame, frame::destinationIp);
        if (frame.ipVersion() == 4) {
            add(
                    "IPv4",
                    ends + ", TOS 0x%02x, TTL %s, protocol %s".formatted(frame.tos(), frame.ttl(), frame.protocol()));
        } else {
            add(
                    "IPv6",
                    ends
                            + ", traffic class 0x%02x, flow label 0x%05x, hop limit %s, next header %s"
                                    .formatted(frame.tos(), frame.flowLabel(), frame.ttl(), frame.protocol()));
        }
    }

    private void addPorts(Frame frame) {
        String ends = frame.sourcePort() + " > " + frame.destinationPort();
        if (frame.protocol() == Ethernet.PROTOCOL_UDP) {
            add("UDP", ends);
        } else {
            add(
                    "TCP",
                    ends
                            + ", sequence %s, acknowledgement %s, flags 0x%02x, window %s"
                                    .formatted(
                                            Integer.toUnsignedString(frame.tcpSequence()),
                                            Integer.toUnsignedString(frame.tcpAcknowledgement()),
                                            frame.tcpFlags(),
                                            frame.tcpWindow()));
        }
    }

    private void add(String header, String fields) {
        lines.add("%-9s%s".formatted(header, fields));
    }

    private static String address(Frame frame, IntUnaryOperator words) {
        ByteBuffer bytes = ByteBuffer.allocate(frame.ipVersion() == 4 ? 4 : 16);
        while (bytes.hasRemaining()) {
            bytes.putInt(words.applyAsInt(bytes.position() / 4));
        }
        return IpText.format(bytes.array());
    }
}
