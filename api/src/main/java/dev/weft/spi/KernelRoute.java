package dev.weft.spi;

import java.io.IOException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardProtocolFamily;
import java.nio.channels.DatagramChannel;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The running kernel's answer to whether it has a route, after all its rules and tables. It does not tell by which
 * device packets would leave, and says nothing of a {@linkplain Host#isSaved saved host}.
 *
 * @param source the address that packets would come from; empty if the kernel would send none
 * @param refusal the system's words for why it would not; else empty
 */
public record KernelRoute(Optional<InetAddress> source, String refusal) {
    /**
     * Asks by connecting a UDP socket, which sends nothing and takes some microseconds. Any thread.
     *
     * @param from the source address, or null to let the kernel choose one
     * @param to the destination; rules may depend on its port, which may be 0 if it is not known
     * @return nothing if the question cannot be put, as when the process may not open such a socket
     */
    public static Optional<KernelRoute> ask(@Nullable InetAddress from, InetSocketAddress to) {
        InetAddress ip = to.getAddress();
        try (DatagramChannel socket = DatagramChannel.open(
                ip instanceof Inet4Address ? StandardProtocolFamily.INET : StandardProtocolFamily.INET6)) {
            if (from == null) {
                socket.bind(null);
            }
            try {
                if (from != null) {
                    socket.bind(new InetSocketAddress(from, 0));
                }
                // Not every system lets a socket connect to port 0.
                socket.connect(new InetSocketAddress(ip, Math.max(1, to.getPort())));
            } catch (IOException e) {
                return Optional.of(
                        new KernelRoute(Optional.empty(), Objects.requireNonNullElse(e.getMessage(), e.toString())));
            }
            return Optional.of(
                    new KernelRoute(Optional.of(((InetSocketAddress) socket.getLocalAddress()).getAddress()), ""));
        } catch (IOException | UnsupportedOperationException noSocket) {
            return Optional.empty();
        }
    }
}
