package dev.weft.testkit;

import dev.weft.spi.Address;
import dev.weft.spi.Binding;
import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.LinkHandler;
import dev.weft.spi.ListenRequest;
import dev.weft.spi.PortContext;
import dev.weft.spi.StreamLink;
import dev.weft.spi.StreamPort;
import java.io.IOException;
import java.net.ConnectException;
import java.net.URI;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;

/** One worker's share of a network of reliable links. Events travel as tasks of the worker that they are for. */
final class MemoryStreamPort implements StreamPort {
    private final PortContext context;
    private final Faults faults;
    private final Directory<Acceptor> directory;
    private final List<Acceptor> acceptors = new ArrayList<>();
    private final Set<MemoryLink> links = new LinkedHashSet<>();

    MemoryStreamPort(PortContext context, Faults faults, Directory<Acceptor> directory) {
        this.context = context;
        this.faults = faults;
        this.directory = directory;
    }

    @Override
    public Binding listen(ListenRequest request, Function<StreamLink, LinkHandler> handlers) throws IOException {
        Acceptor acceptor =
                new Acceptor(directory.labelFor(request.secondary() ? Optional.empty() : request.uri()), handlers);
        directory.bind(acceptor.label, acceptor);
        acceptors.add(acceptor);
        return acceptor;
    }

    @Override
    public StreamLink dial(InterfaceDescription local, Address remote, LinkHandler handler) {
        String label = MemoryTransport.labelOf(remote);
        MemoryLink link = newLink(directory.uriOf(directory.labelFor(Optional.empty())), directory.uriOf(label));
        link.start(handler);
        synchronized (faults) {
            Acceptor acceptor = directory.find(label);
            if (faults.isUnplugged()) {
                link.cut(Faults.Cut.SILENT);
            } else if (acceptor == null) {
                refuse(link);
            } else {
                acceptor.offer(link);
            }
        }
        return link;
    }

    private MemoryLink newLink(String localAddress, String remoteAddress) {
        MemoryLink link = new MemoryLink(context, faults, localAddress, remoteAddress, links::remove);
        links.add(link);
        return link;
    }

    private static void refuse(MemoryLink dialler) {
        dialler.fail(new ConnectException("nothing listens at " + dialler.remoteAddress()));
    }

    @Override
    public void close() {
        List.copyOf(acceptors).forEach(Acceptor::close);
        List.copyOf(links).forEach(MemoryLink::close);
    }

    final class Acceptor implements Binding {
        private final String label;
        private final Function<StreamLink, LinkHandler> handlers;

        private Acceptor(String label, Function<StreamLink, LinkHandler> handlers) {
            this.label = label;
            this.handlers = handlers;
        }

        private void offer(MemoryLink dialler) {
            context.execute(() -> {
                if (!acceptors.contains(this)) {
                    refuse(dialler);
                    return;
                }
                MemoryLink link = newLink(
                        /* localAddress= */ dialler.remoteAddress(), /* remoteAddress= */ dialler.localAddress());
                if (link.answer(dialler)) {
                    link.start(handlers.apply(link));
                } else {
                    link.close();
                }
            });
        }

        @Override
        public List<Address> addresses() {
            return List.of(MemoryTransport.addressOf(label));
        }

        @Override
        public Optional<URI> uri() {
            return Optional.of(URI.create(directory.uriOf(label)));
        }

        @Override
        public boolean isUriDialable() {
            return true;
        }

        @Override
        public void close() {
            acceptors.remove(this);
            directory.unbind(label, this);
        }
    }
}
