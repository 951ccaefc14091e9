package dev.weft.usnic.transport;

import dev.weft.Setting;
import dev.weft.spi.Address;
import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.Locality;
import dev.weft.spi.Reachability;
import dev.weft.spi.Transport;
import dev.weft.spi.TransportContext;
import dev.weft.spi.TransportException;
import dev.weft.spi.TransportProvider;
import dev.weft.usnic.fabric.Libfabric;
import java.io.IOException;
import java.util.List;
import java.util.Optional;

/** Cisco usNIC, or another of libfabric's datagram providers. */
public final class UsnicProvider implements TransportProvider {
    @Override
    public String name() {
        return "usnic";
    }

    @Override
    public List<Setting<?>> settings() {
        return UsnicSettings.ALL;
    }

    @Override
    public List<String> hostFiles() {
        return List.of("sys/class/infiniband/usnic*/iface");
    }

    @Override
    public Transport probe(TransportContext context) throws IOException {
        Optional<String> chosen = context.settings().find(UsnicSettings.PROVIDER);
        // Every node asks as it starts, and loading libfabric is slow.
        if (chosen.isEmpty() && Inventory.adapters(context.host()).isEmpty()) {
            throw new TransportException("there is no usNIC device in /sys/class/infiniband", UsnicTransport.SET_UP);
        }
        String provider = chosen.orElse(Libfabric.USNIC);
        Libfabric library = null;
        String question = "usnic.provider-loads." + provider;
        if (context.host().isSaved()) {
            context.host().savedAnswer(question);
        } else {
            library = context.host().ask(question, () -> load(context, provider), loaded -> "yes");
        }
        return new UsnicTransport(context, provider, library);
    }

    private static Libfabric load(TransportContext context, String provider) throws IOException {
        Libfabric library = Libfabric.load(context.settings().get(UsnicSettings.LIBRARY));
        library.requireProvider(provider);
        return library;
    }

    @Override
    public Reachability reach(InterfaceDescription local, Address remote, Locality locality) {
        return Routes.judge(local, UsnicAddress.of(remote), locality);
    }

    @Override
    public String format(Address address) {
        return UsnicAddress.of(address).toString();
    }
}
