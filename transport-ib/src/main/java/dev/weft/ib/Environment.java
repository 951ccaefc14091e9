package dev.weft.ib;

import dev.weft.Settings;
import dev.weft.spi.PortContext;
import dev.weft.spi.TransportContext;
import dev.weft.verbs.AddressVector;

/** What all the parts of one worker's port share. */
record Environment(PortContext worker, TransportContext node, Hardware hardware, Inventory inventory) {
    Settings settings() {
        return node.settings();
    }

    AddressVector vector(Route route) {
        return route.vector(settings().get(IbSettings.SERVICE_LEVEL), settings().get(IbSettings.TRAFFIC_CLASS));
    }

    /** Returns the least n for which 4.096 microseconds times 2^n covers {@code ib.retry-timeout}. */
    int timeoutExponent() {
        return 64
                - Long.numberOfLeadingZeros(
                        (settings().get(IbSettings.RETRY_TIMEOUT).toNanos() - 1) / 4096);
    }
}
