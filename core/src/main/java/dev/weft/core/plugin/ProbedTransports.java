package dev.weft.core.plugin;

import dev.weft.ErrorCode;
import dev.weft.NodeDescription;
import dev.weft.Settings;
import dev.weft.TransportStatus;
import dev.weft.WeftException;
import dev.weft.core.settings.CheckedSettings;
import dev.weft.core.settings.CoreSettings;
import dev.weft.core.settings.Spelling;
import dev.weft.spi.Host;
import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.NetworkDevice;
import dev.weft.spi.PeerText;
import dev.weft.spi.Transport;
import dev.weft.spi.TransportContext;
import dev.weft.spi.TransportException;
import dev.weft.spi.TransportProvider;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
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
    private final InterfaceFilter filter;
    private final List<String> configured;
    private final boolean ordered;
    private final Map<String, ProbedPlugin> byName = new LinkedHashMap<>();
    private final SharedReading<List<NetworkDevice>> filteredDevices = new SharedReading<>();
    private final AtomicBoolean closed = new AtomicBoolean();

    private record Context(Settings settings, Host host, LongSupplier clock, InterfaceFilter filter)
            implements TransportContext {
        @Override
        public boolean allows(String device, String wire) {
            return filter.allows(device, wire);
        }

        @Override
        public long nanoTime() {
            return clock.getAsLong();
        }
    }

    ProbedTransports(Plugins plugins, CheckedSettings settings, Host host, LongSupplier clock) {
        this.plugins = plugins;
        this.host = host;
        this.filter = new InterfaceFilter(settings.items(CoreSettings.INTERFACES), host);
        this.configured = settings.get(CoreSettings.TRANSPORTS);
        this.ordered = !configured.contains(CoreSettings.AUTO);
        TransportContext context = new Context(settings, host, clock, filter);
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
    public NodeDescription describe(String named, long askedNanos) {
        List<TransportStatus> statuses = new ArrayList<>();
        Map<ProbedPlugin, PluginThreads.Call<List<InterfaceDescription>>> listings = new LinkedHashMap<>();
        for (ProbedPlugin probed : startProbes(named)) {
            try {
                listings.put(probed, probed.list(askedNanos));
            } catch (TransportException e) {
                statuses.add(unavailable(probed.plugin(), e));
            }
        }
        List<NetworkDevice> devices = filteredDevices.after(askedNanos, filter::readDevices);
        listings.forEach((probed, listing) -> {
            try {
                statuses.add(listed(probed.plugin(), probed.await(listing), devices));
            } catch (TransportException e) {
                statuses.add(unavailable(probed.plugin(), e));
            }
        });
        plugins.working().stream()
                .filter(plugin -> !isEnabled(plugin, named))
                .forEach(plugin -> statuses.add(disabled(plugin)));
        statuses.sort(Comparator.comparing((TransportStatus status) -> !status.enabled())
                .thenComparingInt(status -> configured.indexOf(status.name()))
                .thenComparing(TransportStatus::name));
        statuses.addAll(plugins.broken());
        return new NodeDescription(host.identity(), statuses, ordered);
    }

    @Override
    public Optional<String> whyExcluded(String device) {
        return filter.whyExcluded(device);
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

    @Override
    public List<InterfaceDescription> interfaces(String name, long askedNanos) throws IOException {
        ProbedPlugin probed = plugin(name);
        return probed.await(probed.list(askedNanos));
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
    public void close() {
        if (closed.getAndSet(true)) {
            return;
        }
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

    private List<ProbedPlugin> startProbes(String named) {
        List<ProbedPlugin> enabled = byName.values().stream()
                .filter(probed -> isEnabled(probed.plugin(), named))
                .toList();
        enabled.forEach(ProbedPlugin::probe);
        return enabled;
    }

    private boolean isEnabled(Plugin plugin, String named) {
        return ordered
                ? configured.contains(plugin.name())
                : !plugin.optIn() || plugin.name().equals(named);
    }

    private TransportStatus listed(Plugin plugin, List<InterfaceDescription> all, List<NetworkDevice> devices) {
        List<InterfaceDescription> filtered =
                all.stream().map(one -> filter.apply(one, devices)).toList();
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

    private static TransportStatus unavailable(Plugin plugin, TransportException failure) {
        return new TransportStatus(
                plugin.name(), plugin.source(), true, false, failure.reason(), failure.remedy(), List.of());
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
