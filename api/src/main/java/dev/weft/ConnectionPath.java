package dev.weft;

import java.util.List;
import java.util.stream.Collectors;

/**
 * The link that carries a connection.
 *
 * @param transport the plugin's name
 * @param localDevice the interface on this node
 * @param remoteDevice the interface on the peer
 * @param localAddress this end of the link, in the transport's readable form
 * @param remoteAddress the other end of the link, in the transport's readable form
 * @param reason why this path was chosen
 * @param rails the further links over which large payloads are spread at present
 */
public record ConnectionPath(
        String transport,
        String localDevice,
        String remoteDevice,
        String localAddress,
        String remoteAddress,
        String reason,
        List<ConnectionPath> rails) {
    /** Copies the list. */
    public ConnectionPath {
        rails = List.copyOf(rails);
    }

    /** Makes the path of a single link. */
    public ConnectionPath(
            String transport,
            String localDevice,
            String remoteDevice,
            String localAddress,
            String remoteAddress,
            String reason) {
        this(transport, localDevice, remoteDevice, localAddress, remoteAddress, reason, List.of());
    }

    @Override
    public String toString() {
        return link() + rails.stream().map(rail -> " + " + rail.link()).collect(Collectors.joining()) + ": " + reason;
    }

    private String link() {
        return transport + " " + localDevice + " -> " + remoteDevice + " (" + remoteAddress + ")";
    }
}
