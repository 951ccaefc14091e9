package dev.weft.ib;

import dev.weft.Setting;
import dev.weft.spi.Address;
import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.Locality;
import dev.weft.spi.Port;
import dev.weft.spi.PortContext;
import dev.weft.spi.Reachability;
import dev.weft.spi.Transport;
import dev.weft.spi.TransportContext;
import dev.weft.spi.TransportProvider;
import dev.weft.verbs.CallCounts;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** The real plugin with its sysfs in any folder, keeping what it opens for a test to look at. */
final class ObservedIb implements TransportProvider {
    private final IbProvider real = new IbProvider();
    private final Path root;
    private final List<IbPort> ports = new CopyOnWriteArrayList<>();
    private volatile Transport transport;

    ObservedIb(Path root) {
        this.root = root;
    }

    Transport transport() {
        return transport;
    }

    CallCounts calls() {
        return ports.get(0).adapters().get(0).device.device.calls();
    }

    @Override
    public String name() {
        return real.name();
    }

    @Override
    public List<Setting<?>> settings() {
        return real.settings();
    }

    @Override
    public Transport probe(TransportContext context) throws IOException {
        Transport probed = new IbTransport(root, false, context);
        transport = probed;
        return new Transport() {
            @Override
            public List<InterfaceDescription> interfaces() throws IOException {
                return probed.interfaces();
            }

            @Override
            public Port open(PortContext worker) throws IOException {
                IbPort port = (IbPort) probed.open(worker);
                ports.add(port);
                return port;
            }

            @Override
            public void close() {
                probed.close();
            }
        };
    }

    @Override
    public Reachability reach(InterfaceDescription local, Address remote, Locality locality) {
        return real.reach(local, remote, locality);
    }

    @Override
    public String format(Address address) {
        return real.format(address);
    }
}
