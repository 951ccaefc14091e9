package dev.weft.netty;

import dev.weft.Connection;
import dev.weft.ConnectionPath;
import dev.weft.Message;
import dev.weft.MessageHandler;
import dev.weft.NoPathException;
import dev.weft.PathReport;
import dev.weft.WeftException;
import io.netty.channel.ConnectTimeoutException;
import io.netty.channel.EventLoop;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A client channel's connect, up to the server's {@link Opening.Kind#READY}. The channel's loop only. */
final class Dialler implements MessageHandler {
    /** A firewall may hide the child's loop in silence. The channel then stays on the loop that listens. */
    private static final long MOVE_TIMEOUT_MILLIS = 2_000;

    private static final Logger LOG = LoggerFactory.getLogger(Dialler.class);

    private final List<Future<?>> pending = new ArrayList<>();
    private final WeftSocketChannel channel;
    private final EventLoop loop;
    private final WeftIoHandler handler;
    private final InetSocketAddress remote;
    private final String uri;
    private @Nullable Connection first;
    private @Nullable Connection second;
    private @Nullable UUID ticket;
    private String lastSilence = "";
    private boolean isOver;

    Dialler(WeftSocketChannel channel, WeftIoHandler handler, InetSocketAddress remote) {
        this.channel = channel;
        this.loop = channel.eventLoop();
        this.handler = handler;
        this.remote = remote;
        this.uri = Addresses.uri(remote.getAddress(), remote.getPort());
    }

    void start(int timeoutMillis) {
        if (timeoutMillis > 0) {
            pending.add(loop.schedule(() -> timeOut(timeoutMillis), timeoutMillis, TimeUnit.MILLISECONDS));
        }
        dialSoon();
    }

    /** Not within a pass of the worker, whose time-out would count from that pass's start and so seem to come early. */
    private void dialSoon() {
        loop.execute(() -> {
            if (!isOver) {
                dial();
            }
        });
    }

    private void dial() {
        long start = System.nanoTime();
        connect(uri, this::onFirst, failure -> {
            if (isSilentServer(failure)) {
                fail(new ConnectTimeoutException(failure.getMessage()).initCause(failure));
            } else if (System.nanoTime() - start >= handler.connectTimeout().toNanos()) {
                // Until the host answers, the channel's time-out counts, even where it is longer than Weft's own.
                lastSilence = "; " + failure.getMessage();
                dialSoon();
            } else {
                fail(failure.getMessage(), failure);
            }
        });
    }

    /** A server that accepts and then says nothing for all of connect-timeout is most likely not a Weft node. */
    private static boolean isSilentServer(Throwable failure) {
        if (!(failure instanceof NoPathException noPath)) {
            return false;
        }
        List<String> codes = noPath.paths().stream().map(PathReport::code).toList();
        return codes.contains("no-handshake") && !codes.contains("local-delay");
    }

    private void connect(String peer, Consumer<Connection> onOpen, Consumer<Throwable> onFailure) {
        CompletableFuture<Connection> attempt = handler.worker().connect(peer, new Switchboard(connection -> {
            onOpen.accept(connection);
            return this;
        }));
        pending.add(attempt);
        attempt.whenComplete((connection, failure) -> {
            pending.removeIf(Future::isDone);
            if (failure != null && !isOver) {
                onFailure.accept(failure);
            }
        });
    }

    private void onFirst(Connection connection) {
        first = connection;
        if (isOver) {
            connection.close();
        }
    }

    @Override
    public void onMessage(Connection from, Message message) {
        if (isOver) {
            return;
        }
        Opening opening = Opening.read(message).orElse(null);
        if (opening != null && opening.kind() == Opening.Kind.READY) {
            finish(from);
            ConnectionPath path = from.path();
            channel.onConnected(handler, from, Addresses.of(path, path.localAddress(), opening.port()), remote);
        } else if (opening != null && opening.kind() == Opening.Kind.MOVE && ticket == null && second == null) {
            ticket = opening.ticket();
            pending.add(loop.schedule(() -> stay(from, "no answer"), MOVE_TIMEOUT_MILLIS, TimeUnit.MILLISECONDS));
            connect(opening.address(), this::onSecond, failure -> stay(from, failure.toString()));
        } else {
            fail("the peer at " + remote + " is a Weft node, but no Netty server of this version", null);
        }
    }

    private void onSecond(Connection connection) {
        if (isOver || ticket == null) {
            connection.close();
        } else {
            second = connection;
            Opening.arrived(ticket).sendOn(connection);
            ticket = null;
        }
    }

    private void stay(Connection connection, String cause) {
        if (ticket != null) {
            ticket = null;
            LOG.warn("The channel to {} stays on the server's accepting loop; its own gave {}", remote, cause);
            Opening.stay().sendOn(connection);
        }
    }

    @Override
    public void onClose(Connection connection, @Nullable WeftException failure) {
        if (connection.equals(second == null ? first : second)) {
            fail(
                    failure == null ? "the server at " + remote + " closed the connection" : failure.getMessage(),
                    failure);
        }
    }

    private void timeOut(int millis) {
        String what = first == null ? lastSilence : "; a Weft node answered, but opened no Netty channel";
        fail(new ConnectTimeoutException("connection timed out after " + millis + " ms: " + remote + what));
    }

    private void fail(@Nullable String message, @Nullable Throwable cause) {
        fail(new ConnectException(message).initCause(cause));
    }

    private void fail(Throwable cause) {
        if (!isOver) {
            finish(null);
            channel.onConnectFailed(cause);
        }
    }

    /** Calls off whatever is under way, and closes each connection but {@code kept}. */
    void finish(@Nullable Connection kept) {
        if (!isOver) {
            isOver = true;
            List.copyOf(pending).forEach(future -> future.cancel(false));
            Stream.of(first, second)
                    .filter(connection -> connection != null && !connection.equals(kept))
                    .forEach(Connection::close);
        }
    }
}
