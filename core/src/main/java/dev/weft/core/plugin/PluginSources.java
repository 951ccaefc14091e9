package dev.weft.core.plugin;

import dev.weft.spi.TransportProvider;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;

/**
 * Where plugins come from. Of two with one name, the one from the earlier source is used.
 *
 * @param providers those made in code
 * @param loader the class loader to search, and the parent of each folder's
 * @param searchLoader whether to search {@code loader} itself
 * @param folders folders of jars
 * @param injector is given each discovered provider before its first use
 */
public record PluginSources(
        List<TransportProvider> providers,
        ClassLoader loader,
        boolean searchLoader,
        List<Path> folders,
        Consumer<? super TransportProvider> injector) {}
