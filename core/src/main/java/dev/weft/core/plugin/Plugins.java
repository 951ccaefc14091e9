package dev.weft.core.plugin;

import dev.weft.Setting;
import dev.weft.TransportStatus;
import dev.weft.core.settings.CheckedSettings;
import dev.weft.core.settings.CoreSettings;
import dev.weft.core.settings.Schema;
import dev.weft.spi.Host;
import dev.weft.spi.PeerText;
import dev.weft.spi.TransportException;
import dev.weft.spi.TransportProvider;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.jar.JarFile;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The plugins of one node, found but not probed. One that is broken is set aside with its reason. */
public final class Plugins implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Plugins.class);
    private static final String CODE = "code";

    private final PluginThreads threads = new PluginThreads();
    private final Duration timeout;
    private final Map<String, Plugin> working = new LinkedHashMap<>();
    private final List<TransportStatus> broken = new ArrayList<>();
    private final List<URLClassLoader> folderLoaders = new ArrayList<>();

    private Plugins(Duration timeout) {
        this.timeout = timeout;
    }

    /**
     * Finds the plugins and asks each for its name and settings.
     *
     * @param timeout how long a plugin may take to be made, and again to answer
     * @throws dev.weft.SettingsException if a folder cannot be listed
     */
    public static Plugins discover(PluginSources sources, Duration timeout) {
        Plugins plugins = new Plugins(timeout);
        try {
            sources.providers().stream().distinct().forEach(plugins::addFromCode);
            plugins.addDiscovered(plugins.scan(sources), sources.injector());
        } catch (RuntimeException | Error e) {
            plugins.close();
            throw e;
        }
        for (TransportStatus plugin : plugins.broken) {
            LOG.warn(
                    "{}",
                    PeerText.escape("Plugin " + plugin.name() + " from " + plugin.source() + " is not used: "
                            + plugin.reason()));
        }
        return plugins;
    }

    /** Returns what the node's settings are checked against. */
    public Schema schema() {
        return new Schema(
                working.values().stream()
                        .flatMap(plugin -> plugin.settings().stream())
                        .toList(),
                List.copyOf(working.keySet()),
                broken.stream()
                        .map(TransportStatus::name)
                        .filter(name -> !working.containsKey(name))
                        .collect(Collectors.toSet()),
                absentPluginHelp());
    }

    /**
     * Probes the enabled plugins, all at once. The result owns this object.
     *
     * @throws dev.weft.SettingsException if {@code interfaces} names something that the host does not have
     */
    public Transports probe(CheckedSettings settings, Host host, LongSupplier clock) {
        ProbedTransports transports = new ProbedTransports(this, settings, host, clock);
        try {
            transports.start();
            return transports;
        } catch (RuntimeException e) {
            transports.close();
            throw e;
        }
    }

    @Override
    public void close() {
        threads.close();
        for (URLClassLoader loader : folderLoaders) {
            try {
                loader.close();
            } catch (IOException e) {
                LOG.debug("Closing a plugin folder failed", e);
            }
        }
    }

    Collection<Plugin> working() {
        return working.values();
    }

    List<TransportStatus> broken() {
        return broken;
    }

    PluginThreads threads() {
        return threads;
    }

    String absentPluginHelp() {
        String found = Stream.concat(
                        working.values().stream().map(plugin -> plugin.name() + " (" + plugin.source() + ")"),
                        broken.stream()
                                .map(plugin -> plugin.name() + " (" + plugin.source() + ", unusable: " + plugin.reason()
                                        + ")"))
                .collect(Collectors.joining(", "));
        return "Plugins found: " + (found.isEmpty() ? "none" : found) + ". Add the plugin's jar to the class path, the"
                + " module path or a plugin folder; in a fat jar, merge the " + ServiceScan.SERVICE_FILE
                + " files, as merging keeps every plugin and copying keeps one.";
    }

    static TransportStatus unusable(String name, String source, String reason, String remedy) {
        return new TransportStatus(name, source, false, false, reason, remedy, List.of());
    }

    private void addFromCode(TransportProvider provider) {
        try {
            accept(question(provider, CODE));
        } catch (RuntimeException | LinkageError e) {
            setAside(provider.getClass().getName(), CODE, PluginThreads.explain("declaring itself", e));
        }
    }

    private List<ServiceScan.Found> scan(PluginSources sources) {
        List<ServiceScan> scans = new ArrayList<>();
        if (sources.searchLoader()) {
            scans.add(ServiceScan.of(sources.loader()));
        }
        sources.folders().stream()
                .map(folder -> folder.toAbsolutePath().normalize())
                .distinct()
                .forEach(folder -> scans.add(ServiceScan.ofOwnJars(openFolder(folder, sources.loader()))));
        // A provider that was made in code stands for its class, which is usually on the class path too.
        Set<Class<?>> inCode = new HashSet<>();
        sources.providers().forEach(provider -> inCode.add(provider.getClass()));
        Map<Class<?>, ServiceScan.Found> byClass = new LinkedHashMap<>();
        for (ServiceScan scan : scans) {
            broken.addAll(scan.broken());
            scan.found().stream()
                    .filter(found -> !inCode.contains(found.service().type()))
                    .forEach(found -> byClass.merge(
                            found.service().type(),
                            found,
                            (first, again) -> new ServiceScan.Found(
                                    first.service(),
                                    first.source(),
                                    Stream.concat(first.shadowed().stream(), again.shadowed().stream())
                                            .toList())));
        }
        return List.copyOf(byClass.values());
    }

    private URLClassLoader openFolder(Path folder, ClassLoader parent) {
        List<URL> jars = new ArrayList<>();
        try (Stream<Path> files = Files.list(folder)) {
            for (Path file : files.sorted().toList()) {
                String name = String.valueOf(file.getFileName());
                if (name.toLowerCase(Locale.ROOT).endsWith(".jar") && !name.startsWith(".")) {
                    // A class loader would pass over a damaged jar in silence.
                    try {
                        new JarFile(file.toFile()).close();
                        jars.add(file.toUri().toURL());
                    } catch (IOException e) {
                        broken.add(unusable(name, file.toString(), "the jar cannot be read: " + e, "copy it again"));
                    }
                }
            }
        } catch (IOException e) {
            String cause = Files.isDirectory(folder) ? "cannot be read: " + e : "is not a folder that exists";
            throw CheckedSettings.failure(List.of("the plugin folder " + folder + " " + cause));
        }
        URLClassLoader loader = new URLClassLoader(jars.toArray(URL[]::new), parent);
        folderLoaders.add(loader);
        return loader;
    }

    private void addDiscovered(List<ServiceScan.Found> candidates, Consumer<? super TransportProvider> injector) {
        Map<ServiceScan.Found, PluginThreads.Call<TransportProvider>> making = new LinkedHashMap<>();
        candidates.forEach(found -> making.put(found, threads.start("its constructor", timeout, found.service()::get)));
        Map<ServiceScan.Found, PluginThreads.Call<Answer>> answering = new LinkedHashMap<>();
        making.forEach((found, call) -> {
            try {
                TransportProvider provider = call.await();
                injector.accept(provider);
                answering.put(
                        found, threads.start("declaring itself", timeout, () -> question(provider, found.source())));
            } catch (TransportException | RuntimeException | LinkageError e) {
                setAside(found.service().type().getName(), found.source(), PluginThreads.explain("injecting it", e));
            }
        });
        answering.forEach((found, call) -> {
            try {
                Answer answer = call.await();
                accept(answer);
                found.shadowed()
                        .forEach(jar -> broken.add(duplicate(answer.plugin().name(), jar, found.source())));
            } catch (TransportException e) {
                setAside(found.service().type().getName(), found.source(), e);
            }
        });
    }

    /** What a provider said of itself, and why that rules it out, if it does. */
    private record Answer(Plugin plugin, String fault, String remedy) {}

    private static Answer question(TransportProvider provider, String source) {
        String name = Objects.requireNonNull(provider.name(), "name() returned null");
        int required = provider.requiredSpiVersion();
        if (required > TransportProvider.SPI_VERSION) {
            return new Answer(
                    new Plugin(name, source, provider, false, List.of()),
                    "the plugin in " + source + " needs SPI version " + required + ", and this Weft offers "
                            + TransportProvider.SPI_VERSION,
                    "upgrade Weft, or use an older build of the plugin");
        }
        Plugin plugin = new Plugin(name, source, provider, provider.isOptIn(), List.copyOf(provider.settings()));
        return new Answer(plugin, faultOf(plugin), "tell the plugin's author");
    }

    private static String faultOf(Plugin plugin) {
        if (!plugin.name().matches("[a-z][a-z0-9]*")) {
            return "its name must be lower-case letters and digits, starting with a letter";
        }
        if (CoreSettings.reservedNames().contains(plugin.name())) {
            return "its name is reserved for Weft's own settings";
        }
        Set<String> keys = new HashSet<>();
        for (Setting<?> setting : plugin.settings()) {
            if (!setting.key().startsWith(plugin.name() + ".")) {
                return "its setting '" + setting.key() + "' does not start with '" + plugin.name() + ".'";
            }
            if (!keys.add(setting.key())) {
                return "it declares the setting '" + setting.key() + "' twice";
            }
        }
        return "";
    }

    private void accept(Answer answer) {
        Plugin plugin = answer.plugin();
        if (!answer.fault().isEmpty()) {
            broken.add(unusable(plugin.name(), plugin.source(), answer.fault(), answer.remedy()));
            return;
        }
        Plugin first = working.putIfAbsent(plugin.name(), plugin);
        if (first != null) {
            broken.add(duplicate(plugin.name(), plugin.source(), first.source()));
        }
    }

    private static TransportStatus duplicate(String name, String source, String usedSource) {
        return unusable(
                name,
                source,
                "duplicate name: '" + name + "' is in both " + usedSource + " and " + source
                        + ", and the first is used",
                "remove one of the two");
    }

    private void setAside(String name, String source, TransportException failure) {
        broken.add(unusable(name, source, failure.reason(), failure.remedy()));
    }
}
