package dev.weft.ib;

import dev.weft.Setting;
import dev.weft.spi.Address;
import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.Locality;
import dev.weft.spi.Reachability;
import dev.weft.spi.Transport;
import dev.weft.spi.TransportContext;
import dev.weft.spi.TransportProvider;
import java.io.IOException;
import java.util.List;

/** The {@code ib} transport: InfiniBand and RoCE. */
public final class IbProvider implements TransportProvider {
    @Override
    public String name() {
        return "ib";
    }

    @Override
    public List<Setting<?>> settings() {
        return IbSettings.ALL;
    }

    @Override
    public List<String> hostFiles() {
        return List.of(
                "sys/class/infiniband/*/node_type",
                "sys/class/infiniband/*/device/current_link_{speed,width}",
                "sys/class/infiniband/*/ports/*/{state,phys_state,rate,link_layer,lid,lid_mask_count}",
                "sys/class/infiniband/*/ports/*/{gids,pkeys}/*",
                "sys/class/infiniband/*/ports/*/gid_attrs/{types,ndevs}/*");
    }

    @Override
    public Transport probe(TransportContext context) throws IOException {
        return new IbTransport(context.host().root(), context.host().isSaved(), context);
    }

    @Override
    public Reachability reach(InterfaceDescription local, Address remote, Locality locality) {
        try {
            return Route.between(LocalPort.of(local), IbAddress.unpack(remote.bytes()))
                    .verdict();
        } catch (NoRoute e) {
            return e.verdict();
        }
    }

    @Override
    public String format(Address address) {
        return IbAddress.unpack(address.bytes()).toString();
    }
}
