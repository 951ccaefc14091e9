package dev.weft.raweth.packet;

import dev.weft.linux.Errno;
import dev.weft.linux.Libc;
import dev.weft.raweth.io.Backend;
import dev.weft.raweth.io.FrameSocket;
import dev.weft.raweth.io.SocketRequest;
import dev.weft.spi.NetworkDevice;
import dev.weft.spi.TransportException;
import java.io.IOException;

/** Reaches the wire through the kernel, on any Ethernet device. */
public final class PacketBackend implements Backend {
    private static final int LARGEST_MTU = 65_535;

    /** Makes the back end, once {@link dev.weft.linux.Linux#problem} has found none. */
    public PacketBackend() {}

    /** Throws unless this process may open packet sockets. */
    public static void checkAccess() throws TransportException {
        // The kernel checks the right before the type, so this makes no socket; closing one would take 10 ms.
        int socket = Libc.socket(Sockets.AF_PACKET, Sockets.SOCK_STREAM | Libc.O_CLOEXEC, 0);
        if (socket < 0) {
            explain(Libc.errno());
        } else {
            Libc.close(socket);
        }
    }

    private static void explain(int errno) throws TransportException {
        if (errno == Errno.EPERM || errno == Errno.EACCES) {
            throw new TransportException("raw Ethernet needs CAP_NET_RAW, which this process lacks", GRANT_CAP_NET_RAW);
        }
        if (errno == Sockets.EAFNOSUPPORT) {
            throw new TransportException(
                    "the kernel offers this process no packet sockets",
                    "load the af_packet module, and allow AF_PACKET in any sandbox, such as RestrictAddressFamilies");
        }
    }

    @Override
    public boolean matchesPayload() {
        return true;
    }

    @Override
    public void check(NetworkDevice device) throws TransportException {
        if (device.mtu() > LARGEST_MTU) {
            throw new TransportException("its MTU is above " + LARGEST_MTU, "lower it");
        }
    }

    @Override
    public FrameSocket open(SocketRequest request) throws IOException {
        int socket = openSocket();
        int plainSocket = -1;
        try {
            plainSocket = openSocket();
            return new PacketSocket(socket, plainSocket, request);
        } catch (IOException | RuntimeException | Error e) {
            Libc.close(socket);
            if (plainSocket >= 0) {
                Libc.close(plainSocket);
            }
            throw e;
        }
    }

    private static int openSocket() throws IOException {
        // With protocol 0 it receives nothing until it has its filter and its rings, and is bound.
        int socket = Libc.socket(Sockets.AF_PACKET, Sockets.SOCK_RAW | Libc.O_CLOEXEC, 0);
        if (socket < 0) {
            Errno failure = Errno.last("cannot open a packet socket");
            explain(failure.code());
            throw failure;
        }
        return socket;
    }
}
