package dev.weft.behaviour;

import dev.weft.spi.Address;
import dev.weft.spi.Binding;
import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.LinkHandler;
import dev.weft.spi.ListenRequest;
import dev.weft.spi.Locality;
import dev.weft.spi.Medium;
import dev.weft.spi.Port;
import dev.weft.spi.PortContext;
import dev.weft.spi.Reachability;
import dev.weft.spi.StreamLink;
import dev.weft.spi.StreamPort;
import dev.weft.spi.Transport;
import dev.weft.spi.TransportContext;
import dev.weft.spi.TransportProvider;
import java.net.ConnectException;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;

/** A transport between one listener and its diallers, with a device at both ends of each {@link Cable}. */
final class Cables implements TransportProvider {
    /** Listens on every cable, and is dialled by the first. */
    static final String EVERYWHERE = "cables://all";

    static final String FIRST_ONLY = "cables://first";

    final List<Cable> all;
    private final List<Dial> dials = new ArrayList<>();

    private record Dial(Cable cable, Cable.End end) {}

    Cables(int count, long bytesPerSecond) {
        all = IntStream.range(0, count)
                .mapToObj(i -> new Cable("eth" + i, bytesPerSecond))
                .toList();
    }

    Cable get(int index) {
        return all.get(index);
    }

    @Override
    public String name() {
        return "cables";
    }

    @Override
    public Transport probe(TransportContext context) {
        return new Transport() {
            @Override
            public List<InterfaceDescription> interfaces() {
                return all.stream().map(Cables::describe).toList();
            }

            @Override
            public List<Target> resolve(URI uri, List<InterfaceDescription> interfaces) {
                return List.of(new Target(describe(get(0)), addressOn(get(0).device)));
            }

            @Override
            public Port open(PortContext context) {
                return new CablePort(context);
            }
        };
    }

    @Override
    public Reachability reach(InterfaceDescription local, Address remote, Locality locality) {
        return local.device().equals(remote.device())
                ? Reachability.plausible("one cable")
                : Reachability.unreachable("no-route", "another cable", "");
    }

    @Override
    public String format(Address address) {
        return address.device();
    }

    private static InterfaceDescription describe(Cable cable) {
        return InterfaceDescription.builder(cable.device, Medium.NETWORK)
                .cost(1_000, cable.reportedBytesPerSecond)
                .tunnel(cable.isTunnel)
                .addresses(List.of(addressOn(cable.device)))
                .build();
    }

    private static Address addressOn(String device) {
        return new Address(device, device.getBytes(StandardCharsets.UTF_8));
    }

    private final class CablePort implements StreamPort {
        private final List<Cable.End> ends = new ArrayList<>();
        private final PortContext context;
        private Function<StreamLink, LinkHandler> acceptor;

        CablePort(PortContext context) {
            this.context = context;
        }

        @Override
        public Binding listen(ListenRequest request, Function<StreamLink, LinkHandler> handlers) {
            acceptor = handlers;
            boolean isEverywhere = request.uri().orElseThrow().toString().equals(EVERYWHERE);
            return new Binding() {
                @Override
                public List<Address> addresses() {
                    return request.interfaces().stream()
                            .limit(isEverywhere ? all.size() : 1)
                            .map(described -> addressOn(described.device()))
                            .toList();
                }

                @Override
                public boolean isWildcard() {
                    return isEverywhere;
                }

                @Override
                public void close() {
                    acceptor = null;
                }
            };
        }

        @Override
        public StreamLink dial(InterfaceDescription local, Address remote, LinkHandler handler) {
            Cable cable = all.stream()
                    .filter(one -> one.device.equals(local.device()))
                    .findAny()
                    .orElseThrow();
            Cable.End end = cable.new End(context::nanoTime, true);
            end.handler = handler;
            ends.add(end);
            cable.dials++;
            if (cable.refuses) {
                context.execute(() -> handler.onFailed(new ConnectException("Connection refused")));
            } else if (cable.passesToListener && cable.passesToDialler) {
                dials.add(new Dial(cable, end));
            }
            return end;
        }

        @Override
        public int poll() {
            while (acceptor != null && !dials.isEmpty()) {
                Dial dial = dials.remove(0);
                Cable.End end = dial.cable.new End(context::nanoTime, false);
                end.peer = dial.end;
                dial.end.peer = end;
                end.signal(dial.end.handler::onConnected);
                end.handler = acceptor.apply(end);
                ends.add(end);
            }
            ends.removeIf(Cable.End::isClosed);
            List.copyOf(ends).forEach(Cable.End::poll);
            return 0;
        }

        @Override
        public void close() {
            ends.forEach(Cable.End::close);
        }
    }
}
