package dev.weft.tcp;

import dev.weft.spi.TransportException;
import java.io.IOException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketException;
import java.net.StandardProtocolFamily;
import java.nio.channels.Channel;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.channels.UnsupportedAddressTypeException;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** Opens and closes channels. */
final class Sockets {
    /** The kernel lowers this to its own limit, net.core.somaxconn. */
    private static final int BACKLOG = 65_535;

    private Sockets() {}

    /** Either wildcard gives a socket for both families, where the host has both. */
    static ServerSocketChannel listen(InetSocketAddress address) throws TransportException {
        ServerSocketChannel channel = null;
        try {
            InetAddress ip = address.getAddress();
            channel = ip instanceof Inet4Address && !ip.isAnyLocalAddress()
                    ? ServerSocketChannel.open(StandardProtocolFamily.INET)
                    : ServerSocketChannel.open();
            channel.bind(address, BACKLOG).configureBlocking(false);
            return channel;
        } catch (IOException e) {
            close(channel);
            throw Failures.ofListen(address, e);
        } catch (UnsupportedAddressTypeException e) {
            close(channel);
            throw Failures.ofListen(address, withoutIpv6(e));
        }
    }

    static SocketChannel openFor(InetAddress remote) throws IOException {
        try {
            return SocketChannel.open(
                    remote instanceof Inet4Address ? StandardProtocolFamily.INET : StandardProtocolFamily.INET6);
        } catch (UnsupportedOperationException e) {
            throw withoutIpv6(e);
        }
    }

    private static IOException withoutIpv6(RuntimeException cause) {
        IOException failure = new SocketException("this JVM has only IPv4, not IPv6");
        failure.initCause(cause);
        return failure;
    }

    static void close(@Nullable Channel channel) {
        try {
            if (channel != null) {
                channel.close();
            }
        } catch (IOException e) {
            LoggerFactory.getLogger(Sockets.class).debug("Closing a socket failed", e);
        }
    }
}
