package dev.weft.it.plugins;

import dev.weft.spi.Address;
import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.Locality;
import dev.weft.spi.Reachability;
import dev.weft.spi.Transport;
import dev.weft.spi.TransportContext;
import dev.weft.spi.TransportProvider;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;

/** Plugins that misbehave. None is discovered until a jar from {@link #offer} names it. */
public abstract class TestPlugins implements TransportProvider {
    static final String SERVICE_FILE = "META-INF/services/" + TransportProvider.class.getName();

    /** Writes a jar whose service file names these classes. */
    static Path offer(Path jar, String... classNames) throws IOException {
        try (OutputStream file = Files.newOutputStream(jar);
                JarOutputStream out = new JarOutputStream(file)) {
            out.putNextEntry(new JarEntry(SERVICE_FILE));
            out.write(String.join("\n", classNames).getBytes(StandardCharsets.UTF_8));
        }
        return jar;
    }

    @Override
    public String name() {
        return getClass().getSimpleName().toLowerCase(Locale.ROOT);
    }

    @Override
    public Reachability reach(InterfaceDescription local, Address remote, Locality locality) {
        return Reachability.plausible("any path will do");
    }

    @Override
    public String format(Address address) {
        return address.toString();
    }

    /** Throws from its probe. */
    public static final class Throwing extends TestPlugins {
        @Override
        public Transport probe(TransportContext context) {
            throw new UnsatisfiedLinkError("no libthrowing.so");
        }
    }

    /** Never returns from its probe, even when interrupted. */
    public static final class Hanging extends TestPlugins {
        @Override
        public Transport probe(TransportContext context) {
            return new CompletableFuture<Transport>().join();
        }
    }
}
