package dev.weft.tcp;

import dev.weft.spi.Address;
import dev.weft.spi.Binding;
import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.LinkHandler;
import dev.weft.spi.ListenRequest;
import dev.weft.spi.Medium;
import dev.weft.spi.StreamLink;
import dev.weft.spi.TransportException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.net.URI;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The listening sockets of one request, and the addresses that they offer. */
final class TcpBinding implements Binding {
    private final TcpPort port;
    private final Function<StreamLink, LinkHandler> acceptor;
    private final List<Acceptor> sockets = new ArrayList<>();
    private final List<Address> addresses = new ArrayList<>();
    private final Map<InetAddress, String> devices = new HashMap<>();
    private @Nullable URI uri;
    private boolean isUriDialable;
    private boolean isWildcard;

    private TcpBinding(TcpPort port, Function<StreamLink, LinkHandler> acceptor) {
        this.port = port;
        this.acceptor = acceptor;
    }

    static TcpBinding open(TcpPort port, ListenRequest request, Function<StreamLink, LinkHandler> acceptor)
            throws IOException {
        TcpBinding binding = new TcpBinding(port, acceptor);
        try {
            if (request.uri().isPresent()) {
                binding.listenAt(TcpUri.parse(request.uri().get()), request);
            } else {
                binding.listenOnEach(request.interfaces());
            }
            return binding;
        } catch (IOException | RuntimeException e) {
            binding.close();
            throw e;
        }
    }

    private void listenAt(TcpUri named, ListenRequest request) throws IOException {
        InetAddress ip = named.lookUp().get(0);
        Optional<InterfaceDescription> holder = request.interfaces().stream()
                .filter(local -> named.admits(local)
                        && (ip.isLoopbackAddress()
                                ? local.medium() == Medium.LOOPBACK
                                : Topology.of(local).holdersOf(ip).contains(local.device())))
                .findFirst();
        if (Addresses.needsZone(ip) && holder.isEmpty()) {
            throw new TransportException(
                    "cannot listen on " + Addresses.text(ip) + ": no usable interface holds that address",
                    "check the address and its zone");
        }
        int number = listen(
                holder.isPresent() ? Addresses.inZoneOf(holder.get(), ip) : ip, request.secondary() ? 0 : named.port());
        if (ip.isAnyLocalAddress()) {
            for (InterfaceDescription local : request.interfaces()) {
                ipsOf(local).forEach(held -> offer(local, held, number));
            }
        } else {
            holder.ifPresent(local -> offer(local, ip, number));
        }
        uri = named.withPort(number);
        isWildcard = ip.isAnyLocalAddress();
        isUriDialable = !ip.isAnyLocalAddress() && !Addresses.needsZone(ip);
    }

    private void listenOnEach(List<InterfaceDescription> interfaces) throws IOException {
        for (InterfaceDescription local : interfaces) {
            for (InetAddress ip : ipsOf(local)) {
                offer(local, ip, listen(Addresses.inZoneOf(local, ip), 0));
            }
        }
    }

    private static List<InetAddress> ipsOf(InterfaceDescription local) {
        return local.addresses().stream()
                .map(address -> Addresses.decode(address).getAddress())
                .toList();
    }

    private int listen(InetAddress ip, int number) throws IOException {
        Acceptor socket = new Acceptor(port, new InetSocketAddress(ip, number), this::deviceOf, acceptor);
        sockets.add(socket);
        return socket.portNumber();
    }

    private void offer(InterfaceDescription local, InetAddress ip, int number) {
        addresses.add(Addresses.encode(local.device(), ip, number));
        devices.putIfAbsent(ip, local.device());
    }

    /** A socket also accepts on addresses that were not offered: excluded ones, and those added since. */
    private String deviceOf(InetAddress ip) {
        String known = devices.get(ip);
        if (known != null) {
            return known;
        }
        try {
            NetworkInterface holder =
                    NetworkInterface.getByInetAddress(ip.isLoopbackAddress() ? InetAddress.getLoopbackAddress() : ip);
            return holder != null ? holder.getName() : Addresses.text(ip);
        } catch (SocketException unknown) {
            return Addresses.text(ip);
        }
    }

    @Override
    public List<Address> addresses() {
        return List.copyOf(addresses);
    }

    @Override
    public Optional<URI> uri() {
        return Optional.ofNullable(uri);
    }

    @Override
    public boolean isUriDialable() {
        return isUriDialable;
    }

    @Override
    public boolean isWildcard() {
        return isWildcard;
    }

    @Override
    public void close() {
        sockets.forEach(Acceptor::close);
        port.closed(this);
    }
}
