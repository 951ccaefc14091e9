package dev.weft.core.plugin;

import dev.weft.Block;
import dev.weft.ErrorCode;
import dev.weft.NodeDescription;
import dev.weft.Settings;
import dev.weft.TransportStatus;
import dev.weft.WeftException;
import dev.weft.core.host.ChangeSigns;
import dev.weft.core.host.Hosts;
import dev.weft.core.memory.Allocations;
import dev.weft.core.settings.CheckedSettings;
import dev.weft.core.settings.CoreSettings;
import dev.weft.core.settings.Spelling;
import dev.weft.spi.Allocation;
import dev.weft.spi.Host;
import dev.weft.spi.HostIdentity;
import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.NetworkDevice;
import dev.weft.spi.PeerText;
import dev.weft.spi.Transport;
import dev.weft.spi.TransportContext;
import dev.weft.spi.TransportException;
import dev.weft.spi.TransportProvider;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.LongSupplier;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Applies a node's settings to its plugins. */
final class ProbedTransports implements Transports {
    private static final Logger LOG = LoggerFactory.getLogger(ProbedTransports.class);

    private final Plugins plugins;
    private final Host host;
    private final HostIdentity identity;
    private final InterfaceFilter filter;
    private final List<String> configured;
    private final boolean ordered;
    private final Map<String, ProbedPlugin> byName = new LinkedHashMap<>();
    private final InventoryCache cache;
    private final HostWatch watch;
    private final Allocations blocks = new Allocations();
    private final AtomicBoolean closed = new AtomicBoolean();

    private record Context(Settings settings, Host host, LongSupplier clock, InterfaceFilter filter, Allocations blocks)
            implements TransportContext {
        @Override
        public boolean allows(String device, String wire) {
            return filter.allows(device, wire);
        }

        @Override
        public List<Allocation> allocations() {
            return blocks.list();
        }

        @Override
        public long nanoTime() {
            return clock.getAsLong();
        }
    }

    ProbedTransports(Plugins plugins, CheckedSettings settings, Host host, LongSupplier clock) {
        this.plugins = plugins;
        this.host = host;
        this.identity = host.identity();
        this.filter = new InterfaceFilter(settings.items(CoreSettings.INTERFACES), host);
        this.configured = settings.get(CoreSettings.TRANSPORTS);
        this.ordered = !configured.contains(CoreSettings.AUTO);
        TransportContext context = new Context(settings, host, clock, filter, blocks);
        this.cache = new InventoryCache(this::readHost, new ChangeSigns(host.root()));
        this.watch = new HostWatch(cache, plugins.threads()::execute, HostWatch.Pace.USUAL);
        plugins.working()
                .forEach(plugin -> byName.put(plugin.name(), new ProbedPlugin(plugin, plugins.threads(), context)));
    }

    /** Waits for the probes of the enabled plugins, and checks {@code interfaces} against what they found. */
    void start() {
        for (ProbedPlugin probed : startProbes("")) {
            try {
                probed.probe().await();
            } catch (TransportException e) {
                // Missing hardware is ordinary, and describe() reports it. A probe that hangs has cost the user time.
                LOG.atLevel(probed.probe().isOverdue() ? org.slf4j.event.Level.WARN : org.slf4j.event.Level.DEBUG)
                        .log("Transport {} is unavailable: {}", probed.plugin().name(), PeerText.escape(e.reason()));
            }
        }
        if (!filter.isEmpty()) {
            filter.requireMatches(describe("").transports().stream()
                    .flatMap(status -> status.interfaces().stream())
                    .toList());
        }
    }

    @Override
    public Inventory read(String scheme, long askedNanos) {
        startProbes(scheme);
        return cache.read(latest -> latest.beganAfter(askedNanos) && covers(latest, scheme));
    }

    @Override
    public Optional<Inventory> cached(String scheme) {
        return watch.current().filter(latest -> covers(latest, scheme));
    }

    private boolean covers(Inventory inventory, String scheme) {
        ProbedPlugin probed = byName.get(scheme);
        return probed == null
                || inventory.listings().containsKey(scheme)
                || !(probed.isProbed() || isEnabled(probed.plugin(), scheme));
    }

    @Override
    public Inventory latest() {
        return cache.latest().orElseThrow();
    }

    @Override
    public void saveHost(Path folder) throws IOException {
        // The plugins ask their questions as they list.
        read("", System.nanoTime());
        Hosts.save(
                host,
                plugins.working().stream()
                        .flatMap(plugin -> plugin.provider().hostFiles().stream())
                        .toList(),
                folder);
    }

    @Override
    public void doubt() {
        watch.doubt();
    }

    @Override
    public void subscribe(Runnable onChange) {
        cache.subscribers().add(onChange);
        watch.current();
    }

    @Override
    public void unsubscribe(Runnable onChange) {
        cache.subscribers().remove(onChange);
    }

    private Inventory readHost() {
        long began = System.nanoTime();
        Map<String, Listing> listings = new TreeMap<>();
        Map<ProbedPlugin, PluginThreads.Call<List<InterfaceDescription>>> calls = new LinkedHashMap<>();
        for (ProbedPlugin probed : byName.values()) {
            try {
                // Also one that is not enabled, once a URI has named it.
                if (probed.isProbed()) {
                    calls.put(probed, probed.list());
                }
            } catch (TransportException e) {
                listings.put(probed.plugin().name(), Listing.of(e));
            }
        }
        List<NetworkDevice> devices = filter.readDevices();
        calls.forEach((probed, call) -> {
            try {
                listings.put(probed.plugin().name(), Listing.of(probed.await(call)));
            } catch (TransportException e) {
                listings.put(probed.plugin().name(), Listing.of(e));
            }
        });
        return new Inventory(began, listings, filter, devices, this::describe);
    }

    private NodeDescription describe(Inventory inventory, String scheme) {
        List<TransportStatus> statuses = new ArrayList<>();
        for (Plugin plugin : plugins.working()) {
            statuses.add(isEnabled(plugin, scheme) ? listed(plugin, inventory) : disabled(plugin));
        }
        statuses.sort(Comparator.comparing((TransportStatus status) -> !status.enabled())
                .thenComparingInt(status -> configured.indexOf(status.name()))
                .thenComparing(TransportStatus::name));
        statuses.addAll(plugins.broken());
        return new NodeDescription(identity, statuses, ordered);
    }

    @Override
    public boolean namesInterfaces() {
        return filter.namesAny();
    }

    @Override
    public Optional<TransportProvider> provider(String name) {
        return Optional.ofNullable(byName.get(name))
                .map(probed -> probed.plugin().provider());
    }

    @Override
    public Transport transport(String name) throws IOException {
        return plugin(name).probe().await();
    }

    private ProbedPlugin plugin(String name) throws TransportException {
        ProbedPlugin probed = byName.get(name);
        if (probed != null) {
            return probed;
        }
        for (TransportStatus broken : plugins.broken()) {
            if (broken.name().equals(name)) {
                throw new TransportException(broken.reason(), broken.remedy());
            }
        }
        throw new WeftException(
                ErrorCode.BAD_ADDRESS,
                PeerText.escape("no such plugin '" + name + "'" + Spelling.suggest(name, byName.keySet()) + " "
                        + plugins.absentPluginHelp()));
    }

    @Override
    public Block allocate(long size) {
        return blocks.allocate(
                size,
                byName.values().stream()
                        .filter(probed -> !closed.get())
                        .flatMap(probed -> probed.allocator().stream())
                        .toList());
    }

    @Override
    public void close() {
        if (closed.getAndSet(true)) {
            return;
        }
        blocks.close();
        List<PluginThreads.Call<Transport>> closing = byName.values().stream()
                .flatMap(probed -> probed.close().stream())
                .toList();
        for (PluginThreads.Call<Transport> call : closing) {
            try {
                call.await();
            } catch (TransportException e) {
                LOG.warn("{}", PeerText.escape(e.reason()));
            }
        }
        plugins.close();
    }

    private List<ProbedPlugin> startProbes(String scheme) {
        List<ProbedPlugin> enabled = byName.values().stream()
                .filter(probed -> isEnabled(probed.plugin(), scheme))
                .toList();
        enabled.forEach(ProbedPlugin::probe);
        return enabled;
    }

    private boolean isEnabled(Plugin plugin, String scheme) {
        return ordered
                ? configured.contains(plugin.name())
                : !plugin.optIn() || plugin.name().equals(scheme);
    }

    private static TransportStatus listed(Plugin plugin, Inventory inventory) {
        Listing listing = Objects.requireNonNull(inventory.listings().get(plugin.name()));
        if (listing.failed()) {
            return new TransportStatus(
                    plugin.name(), plugin.source(), true, false, listing.reason(), listing.remedy(), List.of());
        }
        List<InterfaceDescription> all = listing.interfaces();
        List<InterfaceDescription> filtered =
                all.stream().map(inventory::filtered).toList();
        if (filtered.stream().anyMatch(InterfaceDescription::isUsable)) {
            return new TransportStatus(plugin.name(), plugin.source(), true, true, "", "", filtered);
        }
        String reason = filtered.isEmpty()
                ? "it found no device on this host"
                : filtered.stream()
                        .map(one -> one.device() + ": " + one.reason())
                        .collect(Collectors.joining("; ", "no interface is usable (", ")"));
        String remedy = filtered.equals(all) ? "" : "add one of its interfaces to the setting interfaces";
        return new TransportStatus(plugin.name(), plugin.source(), true, false, reason, remedy, filtered);
    }

    private TransportStatus disabled(Plugin plugin) {
        return Plugins.unusable(
                plugin.name(),
                plugin.source(),
                ordered
                        ? "left out by the setting transports = " + String.join(",", configured)
                        : "it is opt-in, so transports = auto leaves it out",
                "add " + plugin.name() + " to the setting transports");
    }
}
