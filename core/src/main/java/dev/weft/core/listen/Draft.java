package dev.weft.core.listen;

import dev.weft.NodeAddress;
import dev.weft.core.link.Channel;
import dev.weft.core.path.Shortlist;
import dev.weft.core.plugin.Inventory;
import dev.weft.spi.InterfaceDescription;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.Future;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;

/** An {@link Advertisement} whose addresses are bound, but may not work yet. For one thread at a time. */
final class Draft {
    /** An address that a transport has bound, with the entries that advertise it once it is ready. */
    record Bound(String transport, String device, Future<?> readiness, List<NodeAddress.Entry> entries) {}

    final List<Bound> bound = new ArrayList<>();
    final Map<String, String> notOffered = new TreeMap<>();
    /** By transport, or by transport and device. */
    final Map<String, String> objections = new HashMap<>();

    private final Inventory inventory;
    private final String scheme;
    private final List<InterfaceDescription> bindable;

    /** @param bindable the interfaces of the URI's transport, unfiltered */
    Draft(Inventory inventory, String scheme, List<InterfaceDescription> bindable) {
        this.inventory = inventory;
        this.scheme = scheme;
        this.bindable = bindable;
    }

    boolean isReady() {
        return bound.stream().allMatch(one -> one.readiness().isDone());
    }

    /**
     * Waits for the addresses, and leaves out those that fail.
     *
     * @param isFirst whether the application is waiting to hear that its URI cannot be opened
     * @param onFailure gets the transport and the reason
     */
    Advertisement finish(WorkerHandle handle, UUID nodeId, boolean isFirst, BiConsumer<String, String> onFailure)
            throws IOException {
        List<NodeAddress.Entry> entries = new ArrayList<>();
        Map<String, String> failures = new TreeMap<>();
        for (Bound one : bound) {
            try {
                handle.await(one.readiness(), one.device() + " did not open within connect-timeout");
                entries.addAll(one.entries());
            } catch (IOException | RuntimeException e) {
                if (isFirst && one.transport().equals(scheme)) {
                    throw e;
                }
                String reason = one.device() + ": " + Channel.describe(e);
                onFailure.accept(one.transport(), reason);
                failures.putIfAbsent(one.transport(), reason);
            }
        }
        entries.forEach(entry -> failures.remove(entry.transport()));
        notOffered.putAll(failures);
        NodeAddress address = new NodeAddress(nodeId, inventory.describe(scheme).host(), Shortlist.of(entries));
        // Fails now, rather than in every handshake, if the address is too large.
        address.toBytes();
        Map<String, InterfaceDescription> byDevice = bindable.stream()
                .collect(Collectors.toMap(InterfaceDescription::device, local -> local, (one, same) -> one));
        return new Advertisement(
                address,
                Map.copyOf(notOffered),
                (transport, device) -> objection(transport, device, byDevice.containsKey(device)),
                byDevice);
    }

    /** A wildcard URI also accepts on devices that are not described as usable. */
    private String objection(String transport, String device, boolean isDescribed) {
        String noted = objections.getOrDefault(transport, objections.getOrDefault(transport + "/" + device, ""));
        return noted.isEmpty() && transport.equals(scheme) && !isDescribed
                ? inventory
                        .whyExcluded(device)
                        .map(reason -> device + ": " + reason)
                        .orElse("")
                : noted;
    }
}
