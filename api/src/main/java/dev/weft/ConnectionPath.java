package dev.weft;

/**
 * The link that carries a connection.
 *
 * @param transport the plugin's name
 * @param localDevice the interface on this node
 * @param remoteDevice the interface on the peer
 * @param localAddress this end of the link, in the transport's readable form
 * @param remoteAddress the other end of the link, in the transport's readable form
 * @param reason why this path was chosen
 */
public record ConnectionPath(
        String transport,
        String localDevice,
        String remoteDevice,
        String localAddress,
        String remoteAddress,
        String reason) {
    @Override
    public String toString() {
        return transport + " " + localDevice + " -> " + remoteDevice + " (" + remoteAddress + "): " + reason;
    }
}
