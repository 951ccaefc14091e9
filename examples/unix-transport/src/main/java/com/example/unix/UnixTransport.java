package com.example.unix;

import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.Medium;
import dev.weft.spi.Port;
import dev.weft.spi.PortContext;
import dev.weft.spi.Transport;
import java.net.URI;
import java.util.List;

/** The transport of one node. It has one interface, and nothing to release. */
final class UnixTransport implements Transport {
    private static final long LATENCY_NANOS = 3_000;
    private static final long BYTES_PER_SECOND = 5_000_000_000L;
    private static final InterfaceDescription SOCKETS = InterfaceDescription.builder(Addresses.DEVICE, Medium.LOOPBACK)
            .cost(LATENCY_NANOS, BYTES_PER_SECOND)
            .addresses(List.of(Addresses.encode("")))
            .build();

    private final int readBufferSize;

    UnixTransport(int readBufferSize) {
        this.readBufferSize = readBufferSize;
    }

    @Override
    public List<InterfaceDescription> interfaces() {
        return List.of(SOCKETS);
    }

    @Override
    public List<Target> resolve(URI uri, List<InterfaceDescription> interfaces) {
        return List.of(
                new Target(SOCKETS, Addresses.encode(Addresses.pathOf(uri).toString())));
    }

    @Override
    public Port open(PortContext context) {
        return new UnixPort(context, readBufferSize);
    }
}
