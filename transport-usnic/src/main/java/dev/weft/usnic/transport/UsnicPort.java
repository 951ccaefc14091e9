package dev.weft.usnic.transport;

import dev.weft.Settings;
import dev.weft.linux.DescriptorWatcher;
import dev.weft.spi.DatagramEndpoint;
import dev.weft.spi.DatagramHandler;
import dev.weft.spi.DatagramPort;
import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.PortContext;
import dev.weft.usnic.fabric.FabricEndpoint;
import dev.weft.usnic.fabric.Libfabric;
import java.io.IOException;
import java.net.URI;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** The endpoints of one worker. */
final class UsnicPort implements DatagramPort {
    /** How long a worker sleeps when no descriptor can end its sleep. */
    private static final long POLL_INTERVAL_NANOS = 1_000_000;

    private final Libfabric library;
    private final String provider;
    private final Settings settings;
    private final PortContext worker;
    private final DescriptorWatcher watcher;
    // Replaced, never changed: a handler may open or close endpoints while they are being polled.
    private UsnicEndpoint[] endpoints = {};

    UsnicPort(Libfabric library, String provider, Settings settings, PortContext worker) throws IOException {
        this.library = library;
        this.provider = provider;
        this.settings = settings;
        this.worker = worker;
        watcher = new DescriptorWatcher("weft-usnic-watcher", worker::wake);
    }

    @Override
    public List<InterfaceDescription> select(URI uri, List<InterfaceDescription> interfaces) {
        UsnicUri parts = UsnicUri.parse(uri);
        return interfaces.stream()
                .filter(InterfaceDescription::isUsable)
                .filter(parts::names)
                .toList();
    }

    @Override
    public DatagramEndpoint open(InterfaceDescription local, Optional<URI> uri, DatagramHandler handler)
            throws IOException {
        FabricEndpoint fabric = FabricEndpoint.open(
                library,
                new FabricEndpoint.Request(
                        provider,
                        local.device(),
                        uri.map(UsnicUri::parse).map(UsnicUri::port).orElse(0),
                        local.mtu() - Inventory.HEADERS,
                        settings.get(UsnicSettings.SEND_DEPTH),
                        settings.get(UsnicSettings.RECEIVE_DEPTH),
                        worker.maySleep()));
        // The kernel fills in and checks the UDP checksum; a usNIC leaves it out.
        UsnicEndpoint endpoint =
                new UsnicEndpoint(fabric, local, provider.equals("udp"), handler, worker, this::forget);
        endpoints = Stream.concat(Arrays.stream(endpoints), Stream.of(endpoint)).toArray(UsnicEndpoint[]::new);
        if (endpoint.waitDescriptor().isPresent()) {
            try {
                watcher.add(endpoint.waitDescriptor().getAsInt());
            } catch (IOException e) {
                endpoint.close();
                throw e;
            }
        }
        return endpoint;
    }

    @Override
    public int poll() {
        int events = 0;
        for (UsnicEndpoint endpoint : endpoints) {
            events += endpoint.poll();
        }
        return events;
    }

    @Override
    public boolean needsSelect() {
        return false;
    }

    @Override
    public boolean arm() {
        for (UsnicEndpoint endpoint : endpoints) {
            if (!endpoint.arm()) {
                return false;
            }
        }
        watcher.arm();
        return true;
    }

    @Override
    public void disarm() {
        watcher.disarm();
    }

    @Override
    public long nanosUntilDeadline() {
        for (UsnicEndpoint endpoint : endpoints) {
            if (endpoint.needsPolling()) {
                return POLL_INTERVAL_NANOS;
            }
        }
        return Long.MAX_VALUE;
    }

    @Override
    public void close() {
        for (UsnicEndpoint endpoint : endpoints) {
            endpoint.close();
        }
        watcher.close();
    }

    private void forget(UsnicEndpoint closing) {
        closing.waitDescriptor().ifPresent(watcher::remove);
        endpoints =
                Arrays.stream(endpoints).filter(open -> !open.equals(closing)).toArray(UsnicEndpoint[]::new);
    }
}
