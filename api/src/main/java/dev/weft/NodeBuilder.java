package dev.weft;

import dev.weft.spi.TransportProvider;
import java.nio.file.Path;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import javax.net.ssl.SSLContext;

/** Collects what a node is opened with. For one thread at a time. Only Weft implements this interface. */
public interface NodeBuilder {
    /** Reads this HOCON, JSON or {@code .properties} file instead of {@code weft.conf}. */
    NodeBuilder settingsFile(Path file);

    /** Sets one key, written without the {@code weft.} prefix. This overrides every other source. */
    NodeBuilder set(String key, String value);

    /**
     * With {@code false}, the node ignores {@code weft.conf} and its like, environment variables and system properties. Only
     * {@link #set} and {@link #settingsFile} then count, so a library's node does not take its application's settings.
     */
    NodeBuilder externalSettings(boolean enabled);

    /** Adds a plugin that was made in code. */
    NodeBuilder provider(TransportProvider provider);

    /** Looks for plugins and {@code weft.conf} in this class loader instead of the thread's context class loader. */
    NodeBuilder classLoader(ClassLoader loader);

    /** Also looks for plugins in the jars of this folder. May be called more than once. */
    NodeBuilder pluginFolder(Path folder);

    /** With {@code false}, only the plugins given to {@link #provider} and {@link #pluginFolder} are used. */
    NodeBuilder discovery(boolean enabled);

    /** Passes each discovered plugin to {@code injector} before its first use, on the thread that opens the node. */
    NodeBuilder injector(Consumer<? super TransportProvider> injector);

    /**
     * Turns on TLS with this context instead of the {@code tls.*} files. Its trust manager is asked to check the dialled
     * host, as for HTTPS, and {@code tls.peer-names} applies.
     */
    NodeBuilder sslContext(SSLContext context);

    /** Replaces {@link System#nanoTime}, for simulations with {@code progress = manual}. */
    NodeBuilder clock(LongSupplier nanoTime);

    /** Runs blocking work, such as name look-ups, on {@code executor}, which must not reject it, not on Weft's threads. */
    NodeBuilder blockingExecutor(Executor executor);

    /**
     * Finds and probes the plugins and starts the workers. No port is opened until the node listens or connects.
     *
     * @throws SettingsException if a setting is unknown or has a bad value
     */
    Node open();
}
