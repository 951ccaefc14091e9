package dev.weft.core.plugin;

import dev.weft.Setting;
import dev.weft.spi.Address;
import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.Locality;
import dev.weft.spi.Medium;
import dev.weft.spi.Port;
import dev.weft.spi.PortContext;
import dev.weft.spi.Reachability;
import dev.weft.spi.Transport;
import dev.weft.spi.TransportContext;
import dev.weft.spi.TransportProvider;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;

/** A plugin whose probe and listing a test supplies. */
final class FakeProvider implements TransportProvider {
    final AtomicInteger probes = new AtomicInteger();
    final CountDownLatch closed = new CountDownLatch(1);
    Callable<?> onProbe = () -> null;
    Callable<List<InterfaceDescription>> onList =
            () -> List.of(InterfaceDescription.builder("eth0", Medium.NETWORK).build());
    boolean optIn;
    List<Setting<?>> settings = List.of();
    private final String name;

    FakeProvider(String name) {
        this.name = name;
    }

    @Override
    public String name() {
        return name;
    }

    @Override
    public boolean isOptIn() {
        return optIn;
    }

    @Override
    public List<Setting<?>> settings() {
        return settings;
    }

    @Override
    public Transport probe(TransportContext context) throws IOException {
        probes.incrementAndGet();
        call(onProbe);
        return new Transport() {
            @Override
            public List<InterfaceDescription> interfaces() throws IOException {
                return call(onList);
            }

            @Override
            public Port open(PortContext context) {
                throw new UnsupportedOperationException();
            }

            @Override
            public void close() {
                closed.countDown();
            }
        };
    }

    @Override
    public Reachability reach(InterfaceDescription local, Address remote, Locality locality) {
        throw new UnsupportedOperationException();
    }

    @Override
    public String format(Address address) {
        return address.toString();
    }

    private static <T> T call(Callable<T> work) throws IOException {
        try {
            return work.call();
        } catch (IOException | RuntimeException e) {
            throw e;
        } catch (Exception e) {
            throw new IOException(e);
        }
    }
}
