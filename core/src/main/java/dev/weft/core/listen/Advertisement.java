package dev.weft.core.listen;

import dev.weft.NodeAddress;
import dev.weft.core.wire.Hello;
import dev.weft.core.wire.Terms;
import dev.weft.core.wire.Welcome;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BinaryOperator;

/**
 * What one listener shows to diallers.
 *
 * @param addresses one for each worker, the one that holds the URI first
 * @param notOffered why a transport has no address, by name
 * @param objections given a transport and a device, why their links may not carry messages; empty if they may
 */
record Advertisement(List<NodeAddress> addresses, Map<String, String> notOffered, BinaryOperator<String> objections) {
    /** Answers a dialler whose link has reached the given worker. */
    Welcome welcome(Terms terms, int worker, String transport, String device, Hello hello) {
        int turn = Math.floorMod(hello.ticket(), addresses.size());
        // Only the first worker is known to strangers; a link to any other is there by suggestion already.
        Optional<NodeAddress> suggestion =
                worker == 0 && turn != 0 ? Optional.of(addresses.get(turn)) : Optional.empty();
        return new Welcome(
                terms,
                worker,
                device,
                objections.apply(transport, device),
                addresses.get(worker),
                suggestion,
                notOffered);
    }
}
