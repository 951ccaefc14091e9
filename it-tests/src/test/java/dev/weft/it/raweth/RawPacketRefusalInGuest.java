package dev.weft.it.raweth;

import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.Node;
import dev.weft.Weft;
import dev.weft.raweth.RawEthProvider;
import org.junit.jupiter.api.Test;

/** Soft-RoCE has no flow steering and no raw-packet queue pairs, and the verbs back end says so. */
class RawPacketRefusalInGuest {
    @Test
    void softRoceIsRefusedWithTheRemedy() {
        try (Node node = Weft.builder()
                .discovery(false)
                .provider(new RawEthProvider())
                .set("transports", "raweth")
                .set("raweth.backend", "verbs")
                .set("probe-timeout", "120s")
                .open()) {
            String reason = node.describe().transports().get(0).interfaces().stream()
                    .filter(local -> local.device().equals("veth0"))
                    .findFirst()
                    .orElseThrow()
                    .reason();
            assertTrue(
                    reason.contains("rxe0 has no flow steering") && reason.contains("raweth.backend = packet"), reason);
        }
    }
}
