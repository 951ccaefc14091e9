package dev.weft;

import dev.weft.spi.HostIdentity;
import java.util.List;

/**
 * What a node has, in enough detail to reason about paths without it.
 *
 * @param host where it runs
 * @param transports every plugin found; the enabled ones first, in the configured order if there is one
 * @param ordered whether {@code transports} is set to a list, so that order outranks cost
 */
public record NodeDescription(HostIdentity host, List<TransportStatus> transports, boolean ordered) {
    public NodeDescription {
        transports = List.copyOf(transports);
    }
}
