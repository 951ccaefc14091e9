package dev.weft.core.listen;

import dev.weft.ErrorCode;
import dev.weft.Listener;
import dev.weft.MessageHandler;
import dev.weft.NodeAddress;
import dev.weft.NodeDescription;
import dev.weft.TransportStatus;
import dev.weft.WeftException;
import dev.weft.core.link.Channel;
import dev.weft.core.path.Offer;
import dev.weft.core.path.Uris;
import dev.weft.core.session.NodeContext;
import dev.weft.spi.Address;
import dev.weft.spi.Binding;
import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.ListenRequest;
import java.io.IOException;
import java.net.URI;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A listener: it binds the URI, then the other enabled transports, on each of its workers. A transport that hands its
 * links over is bound only on the first. Any other worker that the application chooses gets an instance of its own, since
 * its node may have other settings.
 */
public final class NodeListener implements Listener {
    private static final Logger LOG = LoggerFactory.getLogger(NodeListener.class);

    private final Map<WorkerHandle, Acceptor> acceptors = new LinkedHashMap<>();
    private final Map<String, String> notOffered = new TreeMap<>();
    private final Map<String, String> objections = new TreeMap<>();
    private final NodeContext node;
    private final URI requested;
    private final NodeDescription description;
    private final List<InterfaceDescription> bindable;
    private final NodeAddress address;
    private URI uri;
    private boolean dialable;
    private ListenScope scope = ListenScope.EVERYWHERE;

    /** An address that a transport has bound, with the entries that advertise it once it is ready. */
    private record Bound(String transport, String device, Future<?> readiness, List<NodeAddress.Entry> entries) {}

    private NodeListener(List<WorkerHandle> handles, URI requested, Dispatcher dispatcher) throws IOException {
        this.node = handles.get(0).worker().node();
        this.requested = requested;
        this.uri = requested;
        // The URI is bound even where the settings exclude it, since it can still be a first link.
        this.bindable =
                usable(node.transports().transport(requested.getScheme()).interfaces());
        this.description = node.transports().describe(requested.getScheme());
        try {
            List<NodeAddress> addresses = new ArrayList<>();
            for (WorkerHandle handle : handles) {
                Acceptor acceptor = dispatcher.add(handle.worker());
                acceptors.put(handle, acceptor);
                addresses.add(awaitReady(handle, dispatcher, handle.call(() -> bindAll(acceptor))));
            }
            this.address = addresses.get(0);
            // Fails now, rather than in every handshake, if the address is too large.
            address.toBytes();
            Map<String, String> reasons = Map.copyOf(notOffered);
            Iterator<NodeAddress> each = addresses.iterator();
            acceptors
                    .values()
                    .forEach(one -> one.advertise(new Advertisement(each.next(), reasons, this::objection, bindable)));
            acceptors.forEach((handle, acceptor) -> handle.driver().submit(acceptor::open));
        } catch (IOException | RuntimeException e) {
            close();
            throw e;
        }
        if (address.entries().isEmpty()) {
            LOG.warn("Listening at {}, but no transport may carry messages there: {}", uri, notOffered);
        }
    }

    /** Any thread. */
    public static Listener open(List<WorkerHandle> handles, String uri, MessageHandler handler) {
        URI parsed = Uris.parse(uri);
        try {
            return new NodeListener(
                    handles,
                    parsed,
                    new Dispatcher(
                            handles,
                            handler,
                            (dispatcher, guest) ->
                                    new NodeListener(List.of(guest), parsed, dispatcher).acceptorOn(guest)));
        } catch (IllegalArgumentException e) {
            throw Uris.bad(uri, Channel.describe(e));
        } catch (IOException e) {
            throw new WeftException(
                    ErrorCode.LISTEN_FAILED, "cannot listen at " + parsed + ": " + Channel.describe(e), e);
        }
    }

    @Override
    public URI uri() {
        return uri;
    }

    @Override
    public NodeAddress address() {
        return address;
    }

    @Override
    public String peer() {
        return dialable ? uri.toString() : address.toString();
    }

    @Override
    public CompletableFuture<Void> shutdown(Duration grace) {
        close();
        return acceptors.values().iterator().next().dispatcher().shutdown(TimeUnit.NANOSECONDS.convert(grace));
    }

    @Override
    public void close() {
        acceptors.forEach((handle, acceptor) -> {
            FutureTask<Boolean> closing = new FutureTask<>(acceptor::close, true);
            if (handle.driver().submit(closing) && !handle.worker().loop().callerMustNotWait()) {
                try {
                    handle.await(closing);
                } catch (IOException e) {
                    LOG.warn("The listener at {} is not closed yet: {}", uri, e.getMessage());
                }
            }
        });
    }

    @Override
    public String toString() {
        return "listener at " + uri;
    }

    private Acceptor acceptorOn(WorkerHandle handle) {
        return Objects.requireNonNull(acceptors.get(handle));
    }

    /** Caller's thread. An address that nobody asked for by name is left out if it fails. */
    private NodeAddress awaitReady(WorkerHandle handle, Dispatcher dispatcher, List<Bound> all) throws IOException {
        List<NodeAddress.Entry> entries = new ArrayList<>();
        Map<String, String> failures = new TreeMap<>();
        for (Bound bound : all) {
            try {
                handle.await(bound.readiness(), bound.device() + " did not open within connect-timeout");
                entries.addAll(bound.entries());
            } catch (IOException | RuntimeException e) {
                if (bound.transport().equals(requested.getScheme())) {
                    throw e;
                }
                String reason = bound.device() + ": " + Channel.describe(e);
                LOG.warn("The listener at {} cannot offer {} on {}", uri, bound.transport(), reason);
                failures.putIfAbsent(bound.transport(), reason);
            }
        }
        entries.forEach(entry -> failures.remove(entry.transport()));
        notOffered.putAll(failures);
        return new NodeAddress(dispatcher.first().worker().node().terms().nodeId(), description.host(), entries);
    }

    private List<Bound> bindAll(Acceptor acceptor) throws IOException {
        List<Bound> all = new ArrayList<>();
        TransportStatus named = description.transports().stream()
                .filter(status -> status.name().equals(requested.getScheme()))
                .findFirst()
                .orElseThrow();
        boolean first = acceptors.size() == 1;
        if (first || named.enabled()) {
            Binding binding = acceptor.bind(
                    named.name(), new ListenRequest(Optional.of(requested), acceptor.index() != 0, bindable));
            if (first) {
                noteFirst(named, binding);
                // No certificate can have a name that the transport has just made up.
                boolean madeUp = requested.getRawAuthority() == null && uri.getRawAuthority() != null;
                dialable &= !(madeUp && acceptor.worker().ports().hasTls());
            }
            all.addAll(bound(named, usable(named.interfaces()), binding));
        }
        for (TransportStatus status : description.transports()) {
            if (!status.equals(named)) {
                all.addAll(bindBeside(acceptor, status));
            }
        }
        return all;
    }

    private void noteFirst(TransportStatus named, Binding binding) {
        uri = binding.uri().orElse(requested);
        dialable = binding.isUriDialable();
        scope = ListenScope.of(binding, bindable, node.transports().namesInterfaces());
        if (!named.enabled()) {
            objections.put(named.name(), named.reason());
            notOffered.put(named.name(), named.reason());
        }
        for (InterfaceDescription local : named.interfaces()) {
            if (!local.isUsable()
                    && bindable.stream().anyMatch(other -> other.device().equals(local.device()))) {
                objections.put(named.name() + "/" + local.device(), local.device() + ": " + local.reason());
                notOffered.putIfAbsent(named.name(), local.device() + ": " + local.reason());
            }
        }
    }

    /** Any worker, once all are bound. A wildcard URI also accepts on devices that have come up since. */
    private String objection(String transport, String device) {
        String noted = objections.getOrDefault(transport, objections.getOrDefault(transport + "/" + device, ""));
        boolean isNew = transport.equals(requested.getScheme())
                && bindable.stream().noneMatch(local -> local.device().equals(device));
        return noted.isEmpty() && isNew
                ? node.transports()
                        .whyExcluded(device)
                        .map(reason -> device + ": " + reason)
                        .orElse("")
                : noted;
    }

    private List<Bound> bindBeside(Acceptor acceptor, TransportStatus status) {
        List<InterfaceDescription> offered =
                usable(status.interfaces()).stream().filter(scope.admits()).toList();
        String name = status.name();
        if (!status.available()) {
            notOffered.put(name, status.reason());
        } else if (node.transports().provider(name).orElseThrow().listensOnlyWhenNamed()) {
            notOffered.put(name, "it listens only at a " + name + ":// URI");
        } else if (offered.isEmpty()) {
            notOffered.put(name, scope.whyNot());
        } else {
            try {
                return bound(status, offered, acceptor.bind(name, new ListenRequest(Optional.empty(), false, offered)));
            } catch (IOException | RuntimeException e) {
                LOG.warn("The listener at {} cannot offer {}: {}", uri, name, Channel.describe(e));
                notOffered.put(name, Channel.describe(e));
            }
        }
        return List.of();
    }

    private static List<Bound> bound(TransportStatus status, List<InterfaceDescription> interfaces, Binding binding) {
        List<Bound> all = new ArrayList<>();
        for (Address address : binding.addresses()) {
            List<NodeAddress.Entry> entries = interfaces.stream()
                    .filter(local -> local.device().equals(address.device()))
                    .map(local -> Offer.entry(status.name(), local, address))
                    .toList();
            all.add(new Bound(status.name(), address.device(), binding.readiness(address), entries));
        }
        return all;
    }

    private static List<InterfaceDescription> usable(List<InterfaceDescription> interfaces) {
        return interfaces.stream().filter(InterfaceDescription::isUsable).toList();
    }
}
