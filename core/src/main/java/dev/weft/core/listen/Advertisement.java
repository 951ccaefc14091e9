package dev.weft.core.listen;

import dev.weft.NodeAddress;
import dev.weft.core.wire.Arrival;
import dev.weft.core.wire.Terms;
import dev.weft.core.wire.Welcome;
import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.StreamLink;
import java.util.Map;
import java.util.Optional;
import java.util.function.BinaryOperator;

/**
 * What one of a listener's workers shows to diallers.
 *
 * @param address the addresses that lead to this worker
 * @param notOffered why a transport has no address, by name
 * @param objections given a transport and a device, why their links may not carry messages; empty if they may
 * @param interfaces those of the URI's transport, by device
 */
record Advertisement(
        NodeAddress address,
        Map<String, String> notOffered,
        BinaryOperator<String> objections,
        Map<String, InterfaceDescription> interfaces) {
    /** Answers a dialler with the limits of the worker's own node, and the id of the listener's. */
    Welcome welcome(Terms own, int worker, String transport, StreamLink link, Optional<NodeAddress> suggestion) {
        String device = link.localDevice();
        return new Welcome(
                own.withNodeId(address.nodeId()),
                worker,
                device,
                objections.apply(transport, device),
                address,
                suggestion,
                notOffered,
                new Arrival(link.localAddress(), isTunnel(device), link.isRemoteEndLocal()));
    }

    private boolean isTunnel(String device) {
        InterfaceDescription local = interfaces.get(device);
        return local != null && local.isTunnel();
    }
}
