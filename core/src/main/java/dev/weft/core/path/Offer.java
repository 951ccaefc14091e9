package dev.weft.core.path;

import dev.weft.NodeAddress;
import dev.weft.NodeDescription;
import dev.weft.TransportStatus;
import dev.weft.spi.Address;
import dev.weft.spi.HostIdentity;
import dev.weft.spi.InterfaceDescription;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * The addresses that a peer can be dialled at.
 *
 * @param notOffered why the peer has none for a transport, by name, as far as that is known
 */
public record Offer(HostIdentity host, List<NodeAddress.Entry> entries, Map<String, String> notOffered) {
    public static Offer of(NodeAddress address, Map<String, String> notOffered) {
        return new Offer(address.host(), address.entries(), notOffered);
    }

    /** Returns what a described node would offer if it listened everywhere. */
    public static Offer of(NodeDescription node) {
        List<NodeAddress.Entry> entries = new ArrayList<>();
        Map<String, String> notOffered = new TreeMap<>();
        for (TransportStatus status : node.transports()) {
            if (!status.available()) {
                notOffered.put(status.name(), status.reason());
                continue;
            }
            for (InterfaceDescription local : status.interfaces()) {
                if (local.isUsable()) {
                    local.addresses().forEach(address -> entries.add(entry(status.name(), local, address)));
                }
            }
        }
        return new Offer(node.host(), Shortlist.of(entries), notOffered);
    }

    /** Returns the entry that advertises one of an interface's addresses. */
    public static NodeAddress.Entry entry(String transport, InterfaceDescription local, Address address) {
        return new NodeAddress.Entry(
                transport,
                address,
                local.medium(),
                local.latencyNanos(),
                local.bytesPerSecond(),
                local.hasDefaultRoute(),
                local.kind());
    }
}
