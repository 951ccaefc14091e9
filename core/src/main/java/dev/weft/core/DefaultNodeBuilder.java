package dev.weft.core;

import dev.weft.Node;
import dev.weft.NodeBuilder;
import dev.weft.core.host.Hosts;
import dev.weft.core.plugin.PluginSources;
import dev.weft.core.plugin.Plugins;
import dev.weft.core.plugin.Transports;
import dev.weft.core.settings.CheckedSettings;
import dev.weft.core.settings.CoreSettings;
import dev.weft.core.settings.SettingsSources;
import dev.weft.spi.TransportProvider;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import javax.net.ssl.SSLContext;

/** Finds the plugins, checks the settings against their declarations, probes them, and opens the node. */
final class DefaultNodeBuilder implements NodeBuilder {
    private final Map<String, String> overrides = new LinkedHashMap<>();
    private final List<TransportProvider> providers = new ArrayList<>();
    private final List<Path> pluginFolders = new ArrayList<>();
    private Optional<Path> settingsFile = Optional.empty();
    private Optional<ClassLoader> classLoader = Optional.empty();
    private boolean externalSettings = true;
    private boolean discovery = true;
    private Consumer<? super TransportProvider> injector = provider -> {};
    private Optional<SSLContext> sslContext = Optional.empty();
    private LongSupplier clock = System::nanoTime;
    private Optional<Executor> blockingExecutor = Optional.empty();

    @Override
    public NodeBuilder settingsFile(Path file) {
        settingsFile = Optional.of(file);
        return this;
    }

    @Override
    public NodeBuilder set(String key, String value) {
        overrides.put(Objects.requireNonNull(key, "key"), Objects.requireNonNull(value, "value"));
        return this;
    }

    @Override
    public NodeBuilder externalSettings(boolean enabled) {
        externalSettings = enabled;
        return this;
    }

    @Override
    public NodeBuilder provider(TransportProvider provider) {
        providers.add(Objects.requireNonNull(provider, "provider"));
        return this;
    }

    @Override
    public NodeBuilder classLoader(ClassLoader loader) {
        classLoader = Optional.of(loader);
        return this;
    }

    @Override
    public NodeBuilder pluginFolder(Path folder) {
        pluginFolders.add(Objects.requireNonNull(folder, "folder"));
        return this;
    }

    @Override
    public NodeBuilder discovery(boolean enabled) {
        discovery = enabled;
        return this;
    }

    @Override
    public NodeBuilder injector(Consumer<? super TransportProvider> injector) {
        this.injector = Objects.requireNonNull(injector, "injector");
        return this;
    }

    @Override
    public NodeBuilder sslContext(SSLContext context) {
        sslContext = Optional.of(context);
        return this;
    }

    @Override
    public NodeBuilder clock(LongSupplier nanoTime) {
        clock = Objects.requireNonNull(nanoTime, "nanoTime");
        return this;
    }

    @Override
    public NodeBuilder blockingExecutor(Executor executor) {
        blockingExecutor = Optional.of(executor);
        return this;
    }

    @Override
    public Node open() {
        ClassLoader loader = classLoader
                .or(() -> Optional.ofNullable(Thread.currentThread().getContextClassLoader()))
                .orElseGet(DefaultNodeBuilder.class::getClassLoader);
        // The settings cannot be read before the plugins have declared theirs, so loading has the default deadline.
        Plugins plugins = Plugins.discover(
                new PluginSources(providers, loader, discovery, pluginFolders, injector),
                CoreSettings.PROBE_TIMEOUT.defaultValue().orElseThrow());
        Runnable release = plugins::close;
        try {
            SettingsSources sources = externalSettings
                    ? SettingsSources.ofProcess(settingsFile, loader, overrides)
                    : new SettingsSources(settingsFile, Optional.empty(), Map.of(), Map.of(), overrides);
            CheckedSettings settings = CheckedSettings.load(sources, plugins.schema());
            Transports transports = plugins.probe(settings, Hosts.open(settings), clock);
            release = transports::close;
            return DefaultNode.open(new NodeSetup(settings, transports, sslContext, clock, blockingExecutor));
        } catch (RuntimeException | Error e) {
            release.run();
            throw e;
        }
    }
}
