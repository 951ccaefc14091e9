package dev.weft.raweth.verbs;

import dev.weft.raweth.io.Backend;
import dev.weft.raweth.io.FrameSocket;
import dev.weft.raweth.io.SocketRequest;
import dev.weft.spi.Host;
import dev.weft.spi.NetworkDevice;
import dev.weft.spi.TransportException;
import dev.weft.verbs.Device;
import dev.weft.verbs.Verbs;
import dev.weft.verbs.VerbsException;
import java.io.IOException;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Reaches the wire through raw-packet queue pairs, past the kernel. */
public final class VerbsBackend implements Backend {
    static final String USE_PACKET = "set raweth.backend = packet, which works on any Ethernet device";

    private final Host host;
    private final String library;
    private final Map<String, Adapter> configured;
    private final Set<Adapter> approved = ConcurrentHashMap.newKeySet();

    /** Makes the back end. {@code configured} names the adapters of devices for which sysfs should not be asked. */
    public VerbsBackend(Host host, String library, Map<String, Adapter> configured) {
        this.host = host;
        this.library = library;
        this.configured = configured;
    }

    @Override
    public boolean matchesPayload() {
        return false;
    }

    @Override
    public void check(NetworkDevice device) throws TransportException {
        Adapter adapter = adapterOf(device);
        String question = "raweth.steers." + adapter.name() + ":" + adapter.port();
        if (host.isSaved()) {
            host.savedAnswer(question);
        } else if (!approved.contains(adapter)) {
            approved.add(host.ask(question, () -> requireSteering(adapter), steers -> "yes"));
        }
    }

    private Adapter requireSteering(Adapter adapter) throws TransportException {
        try (Device opened = load().open(adapter.name())) {
            if (!opened.attributes().hasFlowSteering()) {
                throw adapter.noSteering(host.root());
            }
            if (!opened.port(adapter.port()).isEthernet()) {
                throw new TransportException(
                        "port " + adapter.port() + " of " + adapter.name() + " is InfiniBand", "use the ib transport");
            }
        } catch (VerbsException e) {
            throw new TransportException(
                    "cannot use " + adapter.name() + ": " + e.getMessage(),
                    "install its driver library (ibverbs-providers) and allow access to /dev/infiniband, or "
                            + USE_PACKET,
                    e);
        }
        return adapter;
    }

    @Override
    public FrameSocket open(SocketRequest request) throws IOException {
        check(request.device());
        return new VerbsSocket(load(), adapterOf(request.device()), request);
    }

    private Verbs load() throws TransportException {
        try {
            return Verbs.load(library);
        } catch (IOException e) {
            throw new TransportException(String.valueOf(e.getMessage()), "install libibverbs1, or " + USE_PACKET, e);
        }
    }

    private Adapter adapterOf(NetworkDevice device) throws TransportException {
        return Optional.ofNullable(configured.get(device.name()))
                .or(() -> Adapter.find(host.root(), device.name()))
                .orElseThrow(() -> new TransportException(
                        "no verbs device belongs to " + device.name(),
                        "name one in raweth.adapters, or " + USE_PACKET));
    }
}
