package dev.weft.core.listen;

import dev.weft.NodeAddress;
import dev.weft.TransportStatus;
import dev.weft.core.link.Channel;
import dev.weft.core.path.Offer;
import dev.weft.core.plugin.Inventory;
import dev.weft.core.plugin.Transports;
import dev.weft.spi.Address;
import dev.weft.spi.Binding;
import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.ListenRequest;
import dev.weft.spi.TransportException;
import java.io.IOException;
import java.net.URI;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Binds a listener's URI and the other enabled transports on one worker, to match a reading of the host. */
final class Offering {
    /** What binding the URI settles for all of a listener's workers. */
    record Site(URI uri, boolean isDialable, ListenScope scope) {}

    private static final Logger LOG = LoggerFactory.getLogger(Offering.class);
    private static final int WARNINGS_TO_REMEMBER = 256;

    /** What was last bindable, by transport. */
    private final Map<String, List<InterfaceDescription>> bindable = new HashMap<>();

    private final Set<String> warnings = ConcurrentHashMap.newKeySet();
    private final Acceptor acceptor;
    private final Transports transports;
    private final URI requested;
    private final boolean leads;
    private volatile @Nullable Site site;

    /** @param site null for the worker that binds the URI first */
    Offering(Acceptor acceptor, URI requested, @Nullable Site site) {
        this.acceptor = acceptor;
        this.transports = acceptor.worker().node().transports();
        this.requested = requested;
        this.leads = site == null;
        this.site = site;
    }

    String scheme() {
        return requested.getScheme();
    }

    /** Any thread, after the first {@link #bind}. */
    Site site() {
        return Objects.requireNonNull(site);
    }

    /** Worker's thread. It throws only if the URI's own transport does. */
    Draft bind(Inventory inventory) throws IOException {
        List<TransportStatus> statuses = inventory.describe(scheme()).transports();
        TransportStatus named = statuses.stream()
                .filter(status -> status.name().equals(scheme()))
                .findFirst()
                .orElseThrow();
        // The URI is bound even where the settings exclude it, since it can still be a first link.
        List<InterfaceDescription> own = bindable(inventory, scheme());
        Draft draft = new Draft(inventory, scheme(), own);
        if (leads || named.enabled()) {
            // An address that two devices hold counts as the first one's, which must not be an excluded one.
            List<InterfaceDescription> allowedFirst = new ArrayList<>(allowed(inventory, own));
            own.stream().filter(local -> !inventory.filtered(local).isUsable()).forEach(allowedFirst::add);
            Binding binding = acceptor.bind(
                    scheme(), new ListenRequest(Optional.of(requested), acceptor.index() != 0, allowedFirst));
            if (site == null) {
                site = siteOf(binding, own);
            }
            if (named.enabled()) {
                add(draft, scheme(), allowed(inventory, own), binding);
            }
        }
        noteObjections(draft, named, own.stream().map(inventory::filtered).toList());
        for (TransportStatus status : statuses) {
            if (!status.name().equals(scheme())) {
                bindBeside(draft, inventory, status);
            }
        }
        return draft;
    }

    /** Says once that a transport cannot be offered, however often the host changes. Any thread. */
    void warn(String transport, String reason) {
        if (warnings.size() >= WARNINGS_TO_REMEMBER) {
            warnings.clear();
        }
        if (warnings.add(transport + " " + reason)) {
            LOG.warn("The listener at {} cannot offer {}: {}", site().uri(), transport, reason);
        }
    }

    private Site siteOf(Binding binding, List<InterfaceDescription> own) {
        URI uri = binding.uri().orElse(requested);
        // No certificate can have a name that the transport has just made up.
        boolean madeUp = requested.getRawAuthority() == null && uri.getRawAuthority() != null;
        return new Site(
                uri,
                binding.isUriDialable() && !(madeUp && acceptor.worker().ports().hasTls()),
                ListenScope.of(binding, own, transports.namesInterfaces()));
    }

    private static void noteObjections(Draft draft, TransportStatus named, List<InterfaceDescription> filtered) {
        if (!named.enabled()) {
            draft.objections.put(named.name(), named.reason());
            draft.notOffered.put(named.name(), named.reason());
        }
        for (InterfaceDescription local : filtered) {
            if (!local.isUsable()) {
                draft.objections.put(named.name() + "/" + local.device(), local.device() + ": " + local.reason());
                draft.notOffered.putIfAbsent(named.name(), local.device() + ": " + local.reason());
            }
        }
    }

    private void bindBeside(Draft draft, Inventory inventory, TransportStatus status) {
        String name = status.name();
        boolean works = status.enabled() && transports.provider(name).isPresent();
        List<InterfaceDescription> allowed = works ? allowed(inventory, bindable(inventory, name)) : List.of();
        List<InterfaceDescription> offered =
                allowed.stream().filter(site().scope().admits()).toList();
        if (allowed.isEmpty()) {
            draft.notOffered.put(name, status.reason());
        } else if (transports.provider(name).orElseThrow().listensOnlyWhenNamed()) {
            draft.notOffered.put(name, "it listens only at a " + name + ":// URI");
        } else if (offered.isEmpty()) {
            draft.notOffered.put(name, site().scope().whyNot());
        } else {
            try {
                add(draft, name, offered, acceptor.bind(name, new ListenRequest(Optional.empty(), false, offered)));
            } catch (IOException | RuntimeException e) {
                warn(name, Channel.describe(e));
                draft.notOffered.put(name, Channel.describe(e));
            }
        }
    }

    /**
     * Returns a transport's usable interfaces, and those that have gone down but kept their addresses. A dialler hears
     * the addresses once, and would otherwise never fail over or move back to a link that was down at that moment.
     */
    private List<InterfaceDescription> bindable(Inventory inventory, String transport) {
        List<InterfaceDescription> before = bindable.getOrDefault(transport, List.of());
        List<InterfaceDescription> listed;
        try {
            listed = inventory.interfaces(transport);
        } catch (TransportException e) {
            // Being out of descriptors, say, has not taken the addresses away.
            return before;
        }
        Map<String, InterfaceDescription> earlier = new HashMap<>();
        before.forEach(local -> earlier.put(local.device(), local));
        List<InterfaceDescription> now = new ArrayList<>();
        for (InterfaceDescription local : listed) {
            InterfaceDescription was = earlier.get(local.device());
            if (local.isUsable()) {
                now.add(local);
            } else if (was != null) {
                List<Address> kept = was.addresses().stream()
                        .filter(local.addresses()::contains)
                        .toList();
                if (!kept.isEmpty()) {
                    now.add(was.toBuilder().addresses(kept).build());
                }
            }
        }
        bindable.put(transport, now);
        return now;
    }

    private static List<InterfaceDescription> allowed(Inventory inventory, List<InterfaceDescription> interfaces) {
        return interfaces.stream()
                .filter(local -> inventory.filtered(local).isUsable())
                .toList();
    }

    private static void add(Draft draft, String transport, List<InterfaceDescription> offered, Binding binding) {
        Map<String, List<InterfaceDescription>> byDevice =
                offered.stream().collect(Collectors.groupingBy(InterfaceDescription::device));
        for (Address address : binding.addresses()) {
            List<NodeAddress.Entry> entries = byDevice.getOrDefault(address.device(), List.of()).stream()
                    .map(local -> Offer.entry(transport, local, address))
                    .toList();
            draft.bound.add(new Draft.Bound(transport, address.device(), binding.readiness(address), entries));
        }
    }
}
