package dev.weft.core.plugin;

import dev.weft.core.settings.CoreSettings;
import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.MemoryAllocator;
import dev.weft.spi.Transport;
import dev.weft.spi.TransportContext;
import dev.weft.spi.TransportException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** One plugin's transport, probed at most once. Any thread may use it. */
final class ProbedPlugin {
    private final Plugin plugin;
    private final PluginThreads threads;
    private final TransportContext context;
    private final Duration timeout;
    private PluginThreads.@Nullable Call<Transport> probe;
    private volatile PluginThreads.@Nullable Call<List<InterfaceDescription>> stuckListing;

    ProbedPlugin(Plugin plugin, PluginThreads threads, TransportContext context) {
        this.plugin = plugin;
        this.threads = threads;
        this.context = context;
        this.timeout = context.settings().get(CoreSettings.PROBE_TIMEOUT);
    }

    Plugin plugin() {
        return plugin;
    }

    synchronized boolean isProbed() {
        return probe != null;
    }

    /** Starts the probe unless it has been started. */
    synchronized PluginThreads.Call<Transport> probe() {
        if (probe == null) {
            probe = threads.start("its probe", timeout, () -> plugin.provider().probe(context));
        }
        return probe;
    }

    /** Returns the transport, if it has been probed and offers memory. */
    synchronized Optional<MemoryAllocator> allocator() {
        return probe != null
                        && probe.result().exceptionally(failure -> null).getNow(null)
                                instanceof MemoryAllocator allocator
                ? Optional.of(allocator)
                : Optional.empty();
    }

    /** Starts to list the interfaces. While an earlier listing hangs, it fails at once instead of hanging again. */
    PluginThreads.Call<List<InterfaceDescription>> list() throws TransportException {
        PluginThreads.Call<List<InterfaceDescription>> stuck = stuckListing;
        if (stuck != null && stuck.isOverdue()) {
            return stuck;
        }
        Transport transport = probe().await();
        return threads.start("listing its interfaces", timeout, () -> List.copyOf(transport.interfaces()));
    }

    List<InterfaceDescription> await(PluginThreads.Call<List<InterfaceDescription>> listing) throws TransportException {
        try {
            return listing.await();
        } catch (TransportException e) {
            if (listing.isOverdue()) {
                stuckListing = listing;
            }
            throw e;
        }
    }

    /** Starts to close the transport, if there is one. One whose probe still runs is closed when that returns. */
    synchronized Optional<PluginThreads.Call<Transport>> close() {
        if (probe == null || probe.result().isCompletedExceptionally()) {
            return Optional.empty();
        }
        CompletableFuture<Transport> probed = probe.result();
        if (!probed.isDone()) {
            probed.thenAccept(Transport::close);
            return Optional.empty();
        }
        return Optional.of(threads.start("closing " + plugin.name(), timeout, () -> {
            Transport transport = probed.join();
            transport.close();
            return transport;
        }));
    }
}
