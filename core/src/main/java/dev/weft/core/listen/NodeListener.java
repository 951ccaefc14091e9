package dev.weft.core.listen;

import dev.weft.ErrorCode;
import dev.weft.Listener;
import dev.weft.MessageHandler;
import dev.weft.NodeAddress;
import dev.weft.SocketFilter;
import dev.weft.WeftException;
import dev.weft.core.link.Channel;
import dev.weft.core.path.Uris;
import dev.weft.core.plugin.Inventory;
import dev.weft.core.plugin.Transports;
import java.io.IOException;
import java.net.URI;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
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
    private final Acceptor first;
    private final Offering.Site site;
    private URI uri;

    private NodeListener(List<WorkerHandle> handles, URI requested, Dispatcher dispatcher) throws IOException {
        Transports transports = handles.get(0).worker().node().transports();
        // Each of these throws why the URI's transport cannot be used.
        transports.transport(requested.getScheme());
        Inventory inventory = transports.read(requested.getScheme(), System.nanoTime());
        inventory.interfaces(requested.getScheme());
        this.first = dispatcher.add(handles.get(0), requested, null);
        acceptors.put(handles.get(0), first);
        this.uri = requested;
        try {
            this.site = first.advertiser().bindFirst(inventory);
            this.uri = site.uri();
            for (WorkerHandle handle : handles.subList(1, handles.size())) {
                Acceptor acceptor = dispatcher.add(handle, requested, site);
                acceptors.put(handle, acceptor);
                acceptor.advertiser().bindFirst(inventory);
            }
            acceptors.forEach((handle, acceptor) -> handle.driver().submit(() -> acceptor.open(inventory)));
        } catch (IOException | RuntimeException e) {
            close();
            throw e;
        }
        Advertisement shown = first.advertiser().current().orElseThrow();
        if (shown.address().entries().isEmpty()) {
            LOG.warn(
                    "Listening at {}, but no transport may carry messages there: {}",
                    uri,
                    new TreeMap<>(shown.notOffered()));
        }
    }

    /** Any thread. */
    public static Listener open(
            List<WorkerHandle> handles, String uri, MessageHandler handler, @Nullable SocketFilter filter) {
        URI parsed = Uris.parse(uri);
        if (filter != null && handles.get(0).worker().ports().hasTls()) {
            throw new WeftException(
                    ErrorCode.LISTEN_FAILED,
                    "cannot share " + parsed + " with plain clients while Weft's TLS is on, since they would bypass it;"
                            + " give them a port of their own");
        }
        try {
            return new NodeListener(
                    handles,
                    parsed,
                    new Dispatcher(
                            handles,
                            handler,
                            filter,
                            (dispatcher, guest) -> new NodeListener(List.of(guest), parsed, dispatcher).first));
        } catch (IllegalArgumentException e) {
            throw Uris.bad(uri, Channel.describe(e));
        } catch (IOException e) {
            if (handles.get(0).worker().loop().isStopped()) {
                throw new WeftException(ErrorCode.CLOSED, "the node is closed", e);
            }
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
        return first.advertiser().current().orElseThrow().address();
    }

    @Override
    public String peer() {
        return site.isDialable() ? uri.toString() : address().toString();
    }

    @Override
    public CompletableFuture<Void> shutdown(Duration grace) {
        close();
        return first.dispatcher().shutdown(TimeUnit.NANOSECONDS.convert(grace));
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
}
