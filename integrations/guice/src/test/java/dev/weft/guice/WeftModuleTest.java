package dev.weft.guice;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.google.inject.Guice;
import com.google.inject.Inject;
import com.google.inject.Injector;
import com.google.inject.Module;
import com.google.inject.ProvisionException;
import dev.weft.Node;
import dev.weft.Settings;
import dev.weft.SettingsException;
import dev.weft.spi.Address;
import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.Locality;
import dev.weft.spi.Reachability;
import dev.weft.spi.Transport;
import dev.weft.spi.TransportContext;
import dev.weft.spi.TransportException;
import dev.weft.spi.TransportProvider;
import java.io.IOException;
import org.junit.jupiter.api.Test;

class WeftModuleTest {
    interface Directory {
        String lookUp();
    }

    private static final Module SERVICES =
            binder -> binder.bind(Directory.class).toInstance(() -> "from the application");

    /** Gives what it was injected with as the reason that its probe fails. */
    public static class Discovered implements TransportProvider {
        @Inject
        Directory directory;

        @Override
        public String name() {
            return "discovered";
        }

        @Override
        public Transport probe(TransportContext context) throws IOException {
            throw new TransportException(directory.lookUp(), "");
        }

        @Override
        public Reachability reach(InterfaceDescription local, Address remote, Locality locality) {
            return Reachability.plausible("any path will do");
        }

        @Override
        public String format(Address address) {
            return address.toString();
        }
    }

    static final class Bound extends Discovered {
        @Override
        public String name() {
            return "bound";
        }
    }

    @Test
    void bindsOneNodeAndItsSettings() {
        Injector injector = Guice.createInjector(SERVICES, new WeftModule(builder -> builder.set("workers", "2")));
        try (Node node = injector.getInstance(Node.class)) {
            assertSame(node, injector.getInstance(Node.class));
            assertSame(node.settings(), injector.getInstance(Settings.class));
            assertEquals(2, node.workers().size());
        }
    }

    @Test
    void discoveredAndBoundProvidersGetTheApplicationsServices() {
        Module own = binder -> WeftModule.transports(binder).addBinding().to(Bound.class);
        try (Node node = Guice.createInjector(SERVICES, own, new WeftModule()).getInstance(Node.class)) {
            assertEquals("from the application", reasonOf(node, "discovered"));
            assertEquals("from the application", reasonOf(node, "bound"));
        }
    }

    @Test
    void aProviderWhoseServiceIsNotBoundIsReported() {
        try (Node node = Guice.createInjector(new WeftModule()).getInstance(Node.class)) {
            String reason = reasonOf(node, Discovered.class.getName());
            assertTrue(reason.contains("injecting it failed") && reason.contains("Directory"), reason);
        }
    }

    @Test
    void aBadSettingIsTheCauseOfTheFailure() {
        Injector injector = Guice.createInjector(SERVICES, new WeftModule(builder -> builder.set("wrokers", "2")));
        ProvisionException failure = assertThrows(ProvisionException.class, () -> injector.getInstance(Node.class));
        assertInstanceOf(SettingsException.class, failure.getCause());
    }

    private static String reasonOf(Node node, String name) {
        return node.describe().transports().stream()
                .filter(status -> status.name().equals(name))
                .findFirst()
                .orElseThrow()
                .reason();
    }
}
