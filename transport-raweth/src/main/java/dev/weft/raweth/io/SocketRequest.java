package dev.weft.raweth.io;

import dev.weft.raweth.frame.Ethernet;
import dev.weft.spi.NetworkDevice;
import java.util.OptionalInt;

/**
 * What a {@link FrameSocket} is opened with.
 *
 * @param device an Ethernet device
 * @param mac the address at which it receives, which need not be the device's own
 * @param promiscuous whether the device should also take frames for other addresses
 * @param untaggedType the EtherType of all wanted frames, if they are also untagged and sent to {@code mac}; the
 *     kernel then hands them over after its ingress firewall instead of before, and looks at no others
 * @param ringSize the bytes of the receive queue; the send queue has a quarter as many
 */
public record SocketRequest(
        NetworkDevice device, long mac, boolean promiscuous, OptionalInt untaggedType, int ringSize) {
    /** Returns the length of a tagged frame with a full payload. */
    public int maxFrameLength() {
        return device.mtu() + Ethernet.HEADER_LENGTH + Ethernet.TAG_LENGTH;
    }
}
