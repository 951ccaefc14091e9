package dev.weft.core.listen;

import dev.weft.NodeAddress;
import dev.weft.core.wire.Terms;
import dev.weft.core.wire.Welcome;
import java.util.Map;
import java.util.Optional;
import java.util.function.BinaryOperator;

/**
 * What one of a listener's workers shows to diallers.
 *
 * @param address the addresses that lead to this worker
 * @param notOffered why a transport has no address, by name
 * @param objections given a transport and a device, why their links may not carry messages; empty if they may
 */
record Advertisement(NodeAddress address, Map<String, String> notOffered, BinaryOperator<String> objections) {
    /** Answers a dialler with the limits of the worker's own node, and the id of the listener's. */
    Welcome welcome(Terms own, int worker, String transport, String device, Optional<NodeAddress> suggestion) {
        return new Welcome(
                own.withNodeId(address.nodeId()),
                worker,
                device,
                objections.apply(transport, device),
                address,
                suggestion,
                notOffered);
    }
}
