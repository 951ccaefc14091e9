package dev.weft.netty;

import dev.weft.ConnectionPath;
import io.netty.util.NetUtil;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.channels.UnresolvedAddressException;
import java.nio.channels.UnsupportedAddressTypeException;

/** Between the socket addresses that Netty's handlers expect and Weft's URIs and paths. */
final class Addresses {
    private Addresses() {}

    static InetSocketAddress resolved(SocketAddress address) {
        if (!(address instanceof InetSocketAddress inet)) {
            throw new UnsupportedAddressTypeException();
        }
        if (inet.isUnresolved()) {
            throw new UnresolvedAddressException();
        }
        return inet;
    }

    static String uri(InetAddress ip, int port) {
        String host = ip.getHostAddress().replace("%", "%25");
        return "tcp://" + (host.contains(":") ? "[" + host + "]" : host) + ":" + port;
    }

    /**
     * Returns one {@code end} of {@code path}. A path without IP addresses gives {@code standInPort} on loopback if it
     * is shared memory, and else on the wildcard address, which no filter mistakes for a trusted host.
     */
    static InetSocketAddress of(ConnectionPath path, String end, int standInPort) {
        int colon = end.lastIndexOf(':');
        if (path.transport().equals("tcp") && colon > 0) {
            InetAddress ip = NetUtil.createInetAddressFromIpAddressString(end.substring(0, colon));
            return new InetSocketAddress(ip, Integer.parseInt(end.substring(colon + 1)));
        }
        return new InetSocketAddress(path.transport().equals("shm") ? NetUtil.LOCALHOST : null, standInPort);
    }
}
