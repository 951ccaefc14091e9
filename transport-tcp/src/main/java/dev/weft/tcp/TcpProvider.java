package dev.weft.tcp;

import dev.weft.Setting;
import dev.weft.spi.Address;
import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.Locality;
import dev.weft.spi.PathFinder;
import dev.weft.spi.Reachability;
import dev.weft.spi.Transport;
import dev.weft.spi.TransportContext;
import dev.weft.spi.TransportProvider;
import java.util.List;

/** The {@code tcp} plugin. Any thread may use it. */
public final class TcpProvider implements TransportProvider {
    @Override
    public String name() {
        return "tcp";
    }

    @Override
    public boolean listensOnlyWhenNamed() {
        return true;
    }

    @Override
    public List<Setting<?>> settings() {
        return List.of(Speeds.SETTING);
    }

    @Override
    public Transport probe(TransportContext context) {
        return new TcpTransport(context.host(), Speeds.parse(context.settings().get(Speeds.SETTING)));
    }

    @Override
    public Reachability reach(InterfaceDescription local, Address remote, Locality locality) {
        return Reach.offered(Topology.of(local).finder(), Addresses.decode(remote), locality)
                .from(local);
    }

    @Override
    public PathFinder pathFinder(List<InterfaceDescription> interfaces) {
        return Topology.of(interfaces).finder(interfaces);
    }

    @Override
    public String format(Address address) {
        return Addresses.text(Addresses.decode(address));
    }
}
