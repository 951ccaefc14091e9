package dev.weft.core.listen;

import dev.weft.spi.Address;
import dev.weft.spi.Binding;
import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.Medium;
import java.util.Collections;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * Where other transports may listen beside a URI: binding an address must not open the host's other networks.
 *
 * @param admits tests an interface that the settings allow
 * @param whyNot why a transport is not offered if none of its interfaces is admitted
 */
record ListenScope(Predicate<InterfaceDescription> admits, String whyNot) {
    static final ListenScope EVERYWHERE = new ListenScope(local -> true, "it has no usable interface");

    /**
     * Returns the scope of the URI's binding.
     *
     * @param bindable the interfaces of the URI's transport
     * @param named whether the setting {@code interfaces} names the interfaces to use
     */
    static ListenScope of(Binding binding, List<InterfaceDescription> bindable, boolean named) {
        // A wildcard means every network, also on a host where its own transport has only loopback.
        if (binding.isWildcard()) {
            return EVERYWHERE;
        }
        List<String> devices = binding.addresses().stream().map(Address::device).toList();
        List<InterfaceDescription> bound = bindable.stream()
                .filter(local -> devices.contains(local.device()))
                .toList();
        // A settings file that names the cluster's network must not put a private listener on it.
        if (!bound.isEmpty() && bound.stream().allMatch(ListenScope::isOnHost)) {
            return new ListenScope(ListenScope::isOnHost, "the listener is bound to loopback");
        }
        if (named) {
            return EVERYWHERE;
        }
        String where = bound.isEmpty()
                ? "an address that no usable interface holds"
                : bound.stream().map(InterfaceDescription::device).collect(Collectors.joining(", "));
        return new ListenScope(
                local -> local.medium() == Medium.SHARED_MEMORY
                        || bound.stream().anyMatch(own -> !Collections.disjoint(own.wires(), local.wires())),
                "the listener is bound to " + where
                        + ", and offers other wires only if its setting interfaces names them");
    }

    private static boolean isOnHost(InterfaceDescription local) {
        return local.medium() == Medium.LOOPBACK || local.medium() == Medium.SHARED_MEMORY;
    }
}
