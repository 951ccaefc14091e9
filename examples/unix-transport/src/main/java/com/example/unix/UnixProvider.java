package com.example.unix;

import dev.weft.Setting;
import dev.weft.spi.Address;
import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.Locality;
import dev.weft.spi.Reachability;
import dev.weft.spi.Transport;
import dev.weft.spi.TransportContext;
import dev.weft.spi.TransportException;
import dev.weft.spi.TransportProvider;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.nio.channels.SocketChannel;
import java.util.List;

/** The plugin: {@code unix:///path/to/socket}. */
public final class UnixProvider implements TransportProvider {
    static final Setting<Long> READ_BUFFER = Setting.size(
                    "unix.read-buffer", 1 << 10, 1 << 24, "The most bytes that one read takes from a socket.")
            .withDefault(64L << 10);

    @Override
    public String name() {
        return "unix";
    }

    @Override
    public List<Setting<?>> settings() {
        return List.of(READ_BUFFER);
    }

    @Override
    public Transport probe(TransportContext context) throws IOException {
        try {
            SocketChannel.open(StandardProtocolFamily.UNIX).close();
        } catch (UnsupportedOperationException e) {
            throw new TransportException("this system has no Unix domain sockets", "use tcp", e);
        }
        return new UnixTransport(context.settings().get(READ_BUFFER).intValue());
    }

    @Override
    public Reachability reach(InterfaceDescription local, Address remote, Locality locality) {
        return locality == Locality.REMOTE
                ? Reachability.unreachable("other-host", "the peer is on another host", "use a network transport")
                : Reachability.plausible("the peer is on this host");
    }

    @Override
    public String format(Address address) {
        return Addresses.decode(address);
    }
}
