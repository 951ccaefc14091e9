package dev.weft.cli.raweth;

import dev.weft.NodeBuilder;
import dev.weft.spi.Address;
import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.Locality;
import dev.weft.spi.Reachability;
import dev.weft.spi.Transport;
import dev.weft.spi.TransportContext;
import dev.weft.spi.TransportException;
import dev.weft.spi.TransportProvider;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The tools drive a device themselves, as a plugin does, so they get the settings and the host as one. */
final class PluginView implements TransportProvider {
    private static final String NAME = "rawethtools";

    private volatile @Nullable TransportContext context;

    private PluginView() {}

    static TransportContext of(NodeBuilder builder) {
        PluginView view = new PluginView();
        builder.provider(view)
                .set("transports", NAME)
                .set("interfaces", "")
                .set("progress", "manual")
                .open()
                .close();
        return Objects.requireNonNull(view.context, "the plugin was not probed within probe-timeout");
    }

    @Override
    public String name() {
        return NAME;
    }

    @Override
    public Transport probe(TransportContext given) throws TransportException {
        context = given;
        throw new TransportException("it carries no messages", "");
    }

    @Override
    public Reachability reach(InterfaceDescription local, Address remote, Locality locality) {
        throw new UnsupportedOperationException();
    }

    @Override
    public String format(Address address) {
        throw new UnsupportedOperationException();
    }
}
