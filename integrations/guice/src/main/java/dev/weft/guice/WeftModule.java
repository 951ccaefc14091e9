package dev.weft.guice;

import com.google.inject.Binder;
import com.google.inject.Injector;
import com.google.inject.Key;
import com.google.inject.Module;
import com.google.inject.Provider;
import com.google.inject.Scopes;
import com.google.inject.multibindings.Multibinder;
import dev.weft.Node;
import dev.weft.NodeBuilder;
import dev.weft.Settings;
import dev.weft.Weft;
import dev.weft.spi.TransportProvider;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;

/**
 * Binds one {@link Node} and its {@link Settings}. The node opens when it is first needed, and the application closes
 * it.
 *
 * <p>The node uses the providers bound through {@link #transports}, and those that it discovers, whose {@code @Inject}
 * fields and methods are filled before their first use. A provider is made before the node, so it must not inject the
 * node or its settings: its probe is given the settings.
 */
public final class WeftModule implements Module {
    private final Consumer<? super NodeBuilder> customizer;

    /** Makes a module whose node reads {@code weft.conf}, the environment and system properties. */
    public WeftModule() {
        this(builder -> {});
    }

    /** Makes a module that lets {@code customizer} change the builder, on the thread that first needs the node. */
    public WeftModule(Consumer<? super NodeBuilder> customizer) {
        this.customizer = Objects.requireNonNull(customizer, "customizer");
    }

    /** Returns the set of the application's own providers. Any module may add to it while it is being configured. */
    public static Multibinder<TransportProvider> transports(Binder binder) {
        return Multibinder.newSetBinder(binder, TransportProvider.class);
    }

    @Override
    public void configure(Binder binder) {
        transports(binder);
        Provider<Set<TransportProvider>> providers = binder.getProvider(new Key<Set<TransportProvider>>() {});
        Provider<Injector> injector = binder.getProvider(Injector.class);
        Provider<Node> opener = () -> open(providers.get(), injector.get());
        binder.bind(Node.class).toProvider(opener).in(Scopes.SINGLETON);

        Provider<Node> node = binder.getProvider(Node.class);
        Provider<Settings> settings = () -> node.get().settings();
        binder.bind(Settings.class).toProvider(settings);
    }

    private Node open(Set<TransportProvider> providers, Injector injector) {
        NodeBuilder builder = Weft.builder().injector(injector::injectMembers);
        providers.forEach(builder::provider);
        customizer.accept(builder);
        return builder.open();
    }
}
