package dev.weft.usnic.transport;

import dev.weft.spi.Address;
import dev.weft.spi.DatagramEndpoint;
import dev.weft.spi.DatagramHandler;
import dev.weft.spi.DatagramLink;
import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.PortContext;
import dev.weft.usnic.fabric.FabricEndpoint;
import dev.weft.usnic.fabric.ReceiveQueue;
import java.io.IOException;
import java.net.URI;
import java.nio.ByteBuffer;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One libfabric endpoint: it delivers what arrives, and lets nothing touch the provider once it is closed. */
final class UsnicEndpoint implements DatagramEndpoint {
    /** The most packets after which one poll reads no further batch. */
    private static final int BURST = 64;

    private final FabricEndpoint fabric;
    private final ReceiveQueue receives;
    private final Sender sender;
    private final UsnicAddress address;
    private final String device;
    private final boolean checksummed;
    private final DatagramHandler handler;
    private final Consumer<UsnicEndpoint> onClosing;
    private @Nullable IOException failure;
    private boolean streaming;
    private boolean starved;
    private boolean delivering;
    private boolean stopped;
    private boolean closed;

    UsnicEndpoint(
            FabricEndpoint fabric,
            InterfaceDescription local,
            boolean checksummed,
            DatagramHandler handler,
            PortContext worker,
            Consumer<UsnicEndpoint> onClosing) {
        this.fabric = fabric;
        this.checksummed = checksummed;
        this.handler = handler;
        this.onClosing = onClosing;
        receives = fabric.receives();
        sender = new Sender(fabric.sends(), fabric.addresses(), worker);
        device = local.device();
        address = new UsnicAddress(
                fabric.name().getAddress(),
                fabric.name().getPort(),
                UsnicAddress.of(local).protocol());
    }

    @Override
    public Address address() {
        return address.on(device);
    }

    @Override
    public int maxDatagramSize() {
        return fabric.maxPayload();
    }

    @Override
    public boolean isChecksummed() {
        return checksummed;
    }

    @Override
    public Optional<URI> uri() {
        return Optional.of(URI.create("usnic://" + address));
    }

    @Override
    public DatagramLink linkTo(Address remote) throws IOException {
        UsnicAddress peer = UsnicAddress.of(remote);
        if (peer.port() == 0 || peer.ip().isAnyLocalAddress() || peer.ip().isMulticastAddress()) {
            throw new IllegalArgumentException(peer + " is not the address of one endpoint");
        }
        return sender.linkTo(peer);
    }

    /** Returns the number of events. */
    int poll() {
        if (stopped) {
            return 0;
        }
        if (failure == null) {
            try {
                int packets = receive();
                if (!stopped) {
                    sender.progress(packets == 0);
                }
                return packets;
            } catch (IOException e) {
                failure = e;
            }
        }
        stopped = true;
        handler.onFailed(new IOException(device + ": " + failure.getMessage(), failure));
        return 1;
    }

    /**
     * A packet after a quiet poll is handed on at once, since a look for a second one would delay its answer. When
     * polls in a row find packets, the queue is drained, so that one acknowledgement covers many.
     */
    private int receive() throws IOException {
        int packets = 0;
        int batch;
        do {
            batch = receives.read();
            if (batch > 0) {
                deliver(batch);
                packets += batch;
            }
        } while (streaming && batch > 0 && packets < BURST && !stopped);
        streaming = packets > 0;
        return packets;
    }

    private void deliver(int batch) throws IOException {
        delivering = true;
        try {
            for (int entry = 0; entry < batch && !stopped; entry++) {
                ByteBuffer packet = receives.take(entry);
                if (packet != null) {
                    handler.onDatagram(packet);
                }
            }
        } finally {
            delivering = false;
            if (closed) {
                fabric.releaseBuffers();
            }
        }
    }

    /** Returns whether the worker may sleep. */
    boolean arm() {
        if (stopped) {
            return true;
        }
        try {
            starved = !receives.replenish();
            return failure == null && (waitDescriptor().isEmpty() || fabric.tryWait());
        } catch (IOException e) {
            failure = e; // Only a poll may call the handler.
            return false;
        }
    }

    /** Returns whether something is awaited that will not end the worker's sleep. */
    boolean needsPolling() {
        return waitDescriptor().isEmpty() || starved || sender.isStalled();
    }

    OptionalInt waitDescriptor() {
        return fabric.waitDescriptor();
    }

    @Override
    public void close() {
        if (closed) {
            return;
        }
        closed = true;
        stopped = true;
        sender.close();
        onClosing.accept(this);
        fabric.close();
        if (!delivering) {
            fabric.releaseBuffers();
        }
    }
}
