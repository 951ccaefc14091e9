package dev.weft.core.listen;

import dev.weft.spi.Address;
import dev.weft.spi.Binding;
import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.ListenRequest;
import java.io.IOException;
import java.net.URI;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Future;

/**
 * One transport's bindings for one request. Where a plugin's binding does not follow the host's interfaces by itself, new
 * ones get a further binding. The earlier ones stay, since peers hold their addresses. Worker's thread only.
 */
final class BindingSet implements Binding {
    interface Binder {
        Binding listen(ListenRequest request) throws IOException;
    }

    /** A binding, and the addresses that its interfaces had then, by device. */
    private record Part(Binding binding, Map<String, List<Address>> described) {}

    private final List<Part> further = new ArrayList<>();
    /** The further binding that offers a device; the first offers the rest. */
    private final Map<String, Part> offeredBy = new HashMap<>();

    private final Binder binder;
    private final Part first;
    private final boolean takesAnyInterface;

    BindingSet(Binder binder, ListenRequest request) throws IOException {
        this.binder = binder;
        this.first = bind(binder, request);
        this.takesAnyInterface = request.uri().isEmpty() || first.binding().isWildcard();
    }

    private static Part bind(Binder binder, ListenRequest request) throws IOException {
        Map<String, List<Address>> described = new HashMap<>();
        request.interfaces().forEach(local -> described.put(local.device(), local.addresses()));
        return new Part(binder.listen(request), described);
    }

    @Override
    public boolean update(List<InterfaceDescription> interfaces) throws IOException {
        if (first.binding().update(interfaces) || !takesAnyInterface) {
            return true;
        }
        List<InterfaceDescription> unbound = new ArrayList<>();
        for (InterfaceDescription local : interfaces) {
            if (covers(first, local)) {
                offeredBy.remove(local.device());
            } else {
                further.stream()
                        .filter(part -> covers(part, local))
                        .findFirst()
                        .ifPresentOrElse(part -> offeredBy.put(local.device(), part), () -> unbound.add(local));
            }
        }
        if (!unbound.isEmpty()) {
            Part added = bind(binder, new ListenRequest(Optional.empty(), false, unbound));
            further.add(added);
            unbound.forEach(local -> offeredBy.put(local.device(), added));
        }
        for (Part part : List.copyOf(further)) {
            if (isRenumbered(part)) {
                further.remove(part);
                part.binding().close();
            }
        }
        return true;
    }

    private static boolean covers(Part part, InterfaceDescription local) {
        return local.addresses().equals(part.described().get(local.device()));
    }

    /** Returns whether other bindings offer all its devices, and at none of its addresses. */
    private boolean isRenumbered(Part part) {
        return part.described().entrySet().stream().allMatch(old -> {
            Part now = owner(old.getKey());
            return !now.equals(part)
                    && Collections.disjoint(old.getValue(), now.described().getOrDefault(old.getKey(), List.of()));
        });
    }

    private Part owner(String device) {
        return offeredBy.getOrDefault(device, first);
    }

    @Override
    public List<Address> addresses() {
        List<Address> all = new ArrayList<>(offeredAddresses(first));
        further.forEach(part -> all.addAll(offeredAddresses(part)));
        return all;
    }

    private List<Address> offeredAddresses(Part part) {
        return part.binding().addresses().stream()
                .filter(address -> owner(address.device()).binding().equals(part.binding()))
                .toList();
    }

    @Override
    public Future<?> readiness(Address address) {
        return owner(address.device()).binding().readiness(address);
    }

    @Override
    public Optional<URI> uri() {
        return first.binding().uri();
    }

    @Override
    public boolean isUriDialable() {
        return first.binding().isUriDialable();
    }

    @Override
    public boolean isWildcard() {
        return first.binding().isWildcard();
    }

    @Override
    public void close() {
        first.binding().close();
        further.forEach(part -> part.binding().close());
    }
}
