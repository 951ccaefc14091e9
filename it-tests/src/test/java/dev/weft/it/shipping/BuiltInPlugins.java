package dev.weft.it.shipping;

import dev.weft.spi.TransportProvider;
import java.util.Comparator;
import java.util.List;
import java.util.ServiceLoader;

/** The plugins that the command comes with. */
final class BuiltInPlugins {
    private BuiltInPlugins() {}

    /** Returns them sorted by name. */
    static List<TransportProvider> all() {
        return ServiceLoader.load(TransportProvider.class).stream()
                .filter(service -> !service.type().getName().matches("dev\\.weft\\.(it|testkit)\\..*"))
                .map(ServiceLoader.Provider::get)
                .sorted(Comparator.comparing(TransportProvider::name))
                .toList();
    }
}
