package dev.weft.ib;

import dev.weft.Settings;
import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.Port;
import dev.weft.spi.PortContext;
import dev.weft.spi.Transport;
import dev.weft.spi.TransportContext;
import dev.weft.spi.TransportException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The plugin as probed for one node. */
final class IbTransport implements Transport {
    private static final String LIBRARY_LOADS = "ib.library-loads";

    private final TransportContext node;
    private final @Nullable Hardware hardware;
    private final Inventory inventory;

    IbTransport(Path root, boolean isSaved, TransportContext context) throws IOException {
        this.node = context;
        Settings settings = context.settings();
        // Most hosts have no adapter, and should not pay for loading native code.
        Inventory.requirePorts(root, settings);
        if (isSaved) {
            context.host().savedAnswer(LIBRARY_LOADS);
            this.hardware = null;
        } else {
            this.hardware = context.host().ask(LIBRARY_LOADS, () -> new Hardware(root, settings), loaded -> "yes");
        }
        this.inventory = new Inventory(root, context, hardware);
    }

    @Override
    public List<InterfaceDescription> interfaces() throws IOException {
        return inventory.describeAll();
    }

    @Override
    public Port open(PortContext context) throws IOException {
        if (hardware == null) {
            throw new TransportException("the adapters of a saved host cannot be opened", "unset host.root");
        }
        return new IbPort(new Environment(context, node, hardware, inventory));
    }

    @Override
    public void close() {
        if (hardware != null) {
            hardware.close();
        }
    }
}
