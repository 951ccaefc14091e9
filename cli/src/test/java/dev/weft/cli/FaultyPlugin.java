package dev.weft.cli;

import dev.weft.spi.Address;
import dev.weft.spi.Binding;
import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.LinkHandler;
import dev.weft.spi.ListenRequest;
import dev.weft.spi.Locality;
import dev.weft.spi.PortContext;
import dev.weft.spi.Reachability;
import dev.weft.spi.StreamLink;
import dev.weft.spi.StreamPort;
import dev.weft.spi.Transport;
import dev.weft.spi.TransportContext;
import dev.weft.spi.TransportProvider;
import dev.weft.testkit.Faults;
import dev.weft.testkit.MemoryTransport;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;

/** The in-memory transport as a plugin that the command can load, with a hand on each write. */
public final class FaultyPlugin implements TransportProvider {
    private static volatile MemoryTransport network;

    /** May change a copy of what the dialling end writes. */
    static volatile Consumer<byte[]> outward;

    /** The same for the listening end. */
    static volatile Consumer<byte[]> homeward;

    /** Starts a sound network, and offers it in a jar in {@code folder}. */
    static Faults install(Path folder) throws IOException {
        network = MemoryTransport.streams("faulty");
        outward = bytes -> {};
        homeward = bytes -> {};
        try (JarOutputStream jar = new JarOutputStream(Files.newOutputStream(folder.resolve("faulty.jar")))) {
            jar.putNextEntry(new JarEntry("META-INF/services/" + TransportProvider.class.getName()));
            jar.write(FaultyPlugin.class.getName().getBytes(StandardCharsets.UTF_8));
        }
        return network.faults();
    }

    static void makeCable() {
        network.asCable();
    }

    @Override
    public String name() {
        return network.name();
    }

    @Override
    public Transport probe(TransportContext context) {
        return replacing(Transport.class, network.probe(context), "open", (real, arguments) -> {
            StreamPort port = (StreamPort) real.open((PortContext) arguments[0]);
            return replacing(
                    StreamPort.class,
                    replacing(StreamPort.class, port, "dial", FaultyPlugin::dial),
                    "listen",
                    FaultyPlugin::listen);
        });
    }

    @Override
    public Reachability reach(InterfaceDescription local, Address remote, Locality locality) {
        return network.reach(local, remote, locality);
    }

    @Override
    public String format(Address address) {
        return network.format(address);
    }

    private static StreamLink dial(StreamPort port, Object[] arguments) throws IOException {
        return meddling(
                port.dial((InterfaceDescription) arguments[0], (Address) arguments[1], (LinkHandler) arguments[2]),
                outward);
    }

    @SuppressWarnings("unchecked")
    private static Binding listen(StreamPort port, Object[] arguments) throws IOException {
        Function<StreamLink, LinkHandler> acceptor = (Function<StreamLink, LinkHandler>) arguments[1];
        return port.listen((ListenRequest) arguments[0], link -> acceptor.apply(meddling(link, homeward)));
    }

    private static StreamLink meddling(StreamLink link, Consumer<byte[]> hand) {
        return replacing(StreamLink.class, link, "write", (real, arguments) -> {
            ByteBuffer original = (ByteBuffer) arguments[0];
            ByteBuffer copy = ByteBuffer.allocate(original.remaining())
                    .put(original.duplicate())
                    .flip();
            hand.accept(copy.array());
            real.write(copy);
            return original.position(original.position() + copy.position());
        });
    }

    private interface Replacement<T> {
        Object call(T real, Object[] arguments) throws IOException;
    }

    private static <T> T replacing(Class<T> type, T real, String name, Replacement<T> replacement) {
        return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, (proxy, method, all) -> {
            try {
                return method.getName().equals(name) ? replacement.call(real, all) : method.invoke(real, all);
            } catch (InvocationTargetException e) {
                throw e.getCause();
            }
        }));
    }
}
