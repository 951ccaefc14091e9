package dev.weft.tcp;

import dev.weft.SocketFilter;
import dev.weft.spi.Address;
import dev.weft.spi.Binding;
import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.LinkHandler;
import dev.weft.spi.ListenRequest;
import dev.weft.spi.Medium;
import dev.weft.spi.PeerText;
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
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The listening sockets of one request, and the addresses that they offer. */
final class TcpBinding implements Binding {
    private static final Logger LOG = LoggerFactory.getLogger(TcpBinding.class);

    private final TcpPort port;
    private final Function<StreamLink, LinkHandler> acceptor;
    /** By the address that each is bound to, with its zone if it needs one. */
    private final Map<String, Acceptor> sockets = new HashMap<>();

    private final List<Address> addresses = new ArrayList<>();
    private final Map<InetAddress, String> devices = new HashMap<>();
    private List<InterfaceDescription> interfaces = List.of();
    private @Nullable Named named;
    private @Nullable URI uri;
    private boolean isUriDialable;
    private boolean isWildcard;

    /** The socket of a URI. */
    private record Named(TcpUri uri, InetAddress ip, int number) {}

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
            }
            binding.update(request.interfaces());
            return binding;
        } catch (IOException | RuntimeException e) {
            binding.close();
            throw e;
        }
    }

    private void listenAt(TcpUri parts, ListenRequest request) throws IOException {
        InetAddress ip = parts.lookUp().get(0);
        Optional<InterfaceDescription> holder = holder(parts, ip, request.interfaces());
        if (Addresses.needsZone(ip) && holder.isEmpty()) {
            throw new TransportException(
                    "cannot listen on " + Addresses.text(ip) + ": no usable interface holds that address",
                    "check the address and its zone");
        }
        int number = listen(
                holder.isPresent() ? Addresses.inZoneOf(holder.get(), ip) : ip, request.secondary() ? 0 : parts.port());
        // Debian and Ubuntu give a host's own name the address 127.0.1.1.
        if (ip.isLoopbackAddress() && !parts.isLiteralOrLocalhost() && !request.secondary()) {
            LOG.warn(
                    "The name {} stands for {} here, so this listener is on loopback and other hosts cannot reach"
                            + " it. Listen on 0.0.0.0 or on an address of this host, or correct /etc/hosts",
                    PeerText.escape(parts.host()),
                    Addresses.text(ip));
        }
        named = new Named(parts, ip, number);
        uri = parts.withPort(number);
        isWildcard = ip.isAnyLocalAddress();
        isUriDialable = !ip.isAnyLocalAddress() && !Addresses.needsZone(ip);
    }

    private static Optional<InterfaceDescription> holder(
            TcpUri parts, InetAddress ip, List<InterfaceDescription> interfaces) {
        return interfaces.stream()
                .filter(local -> parts.admits(local)
                        && (ip.isLoopbackAddress()
                                ? local.medium() == Medium.LOOPBACK
                                : Topology.of(local).holdersOf(ip).contains(local.device())))
                .findFirst();
    }

    @Override
    public boolean update(List<InterfaceDescription> now) throws IOException {
        interfaces = now;
        addresses.clear();
        devices.clear();
        Named one = named;
        if (one == null) {
            listenOnEach();
        } else if (isWildcard) {
            now.forEach(local -> ipsOf(local).forEach(held -> offer(local, held, one.number())));
        } else {
            holder(one.uri(), one.ip(), now).ifPresent(local -> offer(local, one.ip(), one.number()));
        }
        return true;
    }

    /** An address may have gone since the host was read, which is no reason to give up the others. */
    private void listenOnEach() throws IOException {
        Set<String> gone = new HashSet<>(sockets.keySet());
        IOException failure = null;
        for (InterfaceDescription local : interfaces) {
            for (InetAddress ip : ipsOf(local)) {
                InetAddress zoned = Addresses.inZoneOf(local, ip);
                gone.remove(zoned.getHostAddress());
                Acceptor open = sockets.get(zoned.getHostAddress());
                try {
                    offer(local, ip, open != null ? open.portNumber() : listen(zoned, 0));
                } catch (IOException e) {
                    LOG.warn("An address of {} is not offered: {}", local.device(), e.getMessage());
                    failure = e;
                }
            }
        }
        gone.forEach(ip -> Objects.requireNonNull(sockets.remove(ip)).close());
        if (failure != null && addresses.isEmpty()) {
            throw failure;
        }
    }

    private static List<InetAddress> ipsOf(InterfaceDescription local) {
        return local.addresses().stream()
                .map(address -> Addresses.decode(address).getAddress())
                .toList();
    }

    private int listen(InetAddress ip, int number) throws IOException {
        Acceptor socket = new Acceptor(port, new InetSocketAddress(ip, number), this::deviceOf, acceptor);
        sockets.put(ip.getHostAddress(), socket);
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
        InetAddress held = ip.isLoopbackAddress() ? InetAddress.getLoopbackAddress() : ip;
        Optional<String> described = interfaces.stream()
                .limit(1)
                .flatMap(any -> Topology.of(any).holdersOf(held).stream())
                .findFirst();
        if (described.isPresent()) {
            return described.get();
        }
        try {
            NetworkInterface holder = NetworkInterface.getByInetAddress(held);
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
    public boolean filter(SocketFilter filter) {
        sockets.values().forEach(socket -> socket.filter(filter));
        return true;
    }

    @Override
    public void close() {
        sockets.values().forEach(Acceptor::close);
        port.closed(this);
    }
}
