package dev.weft;

import dev.weft.spi.InterfaceDescription;
import java.util.List;

/**
 * One plugin as a node sees it.
 *
 * @param name the plugin's name
 * @param source the jar or folder that it came from, or {@code code}
 * @param enabled whether the settings let it carry messages
 * @param available whether it is enabled, was probed, and has a usable interface
 * @param reason why it is not available; empty if it is
 * @param remedy what to do about that; may be empty
 * @param interfaces all its interfaces, usable or not
 */
public record TransportStatus(
        String name,
        String source,
        boolean enabled,
        boolean available,
        String reason,
        String remedy,
        List<InterfaceDescription> interfaces) {
    public TransportStatus {
        interfaces = List.copyOf(interfaces);
    }
}
