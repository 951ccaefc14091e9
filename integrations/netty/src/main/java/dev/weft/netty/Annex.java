package dev.weft.netty;

import dev.weft.Connection;
import dev.weft.Listener;
import dev.weft.Message;
import dev.weft.MessageHandler;
import dev.weft.WeftException;
import io.netty.channel.EventLoop;
import java.net.InetAddress;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A server's listener on one of its children's loops. It takes only connections that show a ticket. Any thread. */
final class Annex {
    private static final Logger LOG = LoggerFactory.getLogger(Annex.class);
    private static final long TICKET_TIMEOUT_SECONDS = 30;

    private final Map<UUID, Arrival> expected = new ConcurrentHashMap<>();
    private final Slot slot = new Slot(() -> {}, this::closeNow);
    private final EventLoop loop;
    private final String uri;
    private @Nullable Listener listener;
    private boolean isClosed;

    Annex(EventLoop loop, InetAddress ip) {
        this.loop = loop;
        this.uri = Addresses.uri(ip, 0);
    }

    /** Sends the client of {@code arrival} here, or lets it stay if this loop cannot listen. */
    void expect(UUID ticket, Arrival arrival) {
        try {
            loop.execute(() -> invite(ticket, arrival));
        } catch (RejectedExecutionException e) {
            arrival.stay();
        }
    }

    private void invite(UUID ticket, Arrival arrival) {
        if (isClosed) {
            arrival.stay();
            return;
        }
        try {
            if (!slot.isValid()) {
                slot.join(loop);
            }
            if (listener == null) {
                WeftIoHandler home = slot.handler();
                listener = home.worker().listen(uri, new Switchboard(connection -> new Visitor(home, connection)));
            }
            expected.put(ticket, arrival);
            arrival.sendTo(listener.address());
            if (arrival.isSettled()) {
                forget(ticket);
            }
        } catch (WeftException | RejectedExecutionException e) {
            LOG.warn("A channel stays on the accepting loop, since its own cannot listen: {}", e.getMessage());
            arrival.stay();
        }
    }

    void forget(UUID ticket) {
        expected.remove(ticket);
    }

    void close() {
        try {
            loop.execute(this::closeNow);
        } catch (RejectedExecutionException e) {
            LOG.debug("The loop has closed its listeners by itself", e);
        }
    }

    private void closeNow() {
        isClosed = true;
        slot.leave();
        if (listener != null) {
            listener.close();
        }
    }

    /** A connection that has yet to show its ticket. */
    private final class Visitor implements MessageHandler {
        private final WeftIoHandler home;
        private final Future<?> deadline;

        Visitor(WeftIoHandler home, Connection connection) {
            this.home = home;
            deadline =
                    loop.schedule(() -> connection.abort("no ticket came"), TICKET_TIMEOUT_SECONDS, TimeUnit.SECONDS);
        }

        @Override
        public void onMessage(Connection from, Message message) {
            deadline.cancel(false);
            Optional<Arrival> arrival = Opening.read(message)
                    .filter(opening -> opening.kind() == Opening.Kind.ARRIVED)
                    .map(opening -> expected.get(opening.ticket()));
            if (arrival.isEmpty() || !arrival.get().settle(loop, home, from)) {
                from.abort("no channel waits for this connection");
            }
        }

        @Override
        public void onEndOfInput(Connection connection) {
            connection.close();
        }

        @Override
        public void onClose(Connection connection, @Nullable WeftException failure) {
            deadline.cancel(false);
        }
    }
}
