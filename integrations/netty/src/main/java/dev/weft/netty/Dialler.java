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
import java.util.OptionalInt;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** A client channel's connect, up to the server's {@link Greeting}. The channel's loop only. */
final class Dialler implements MessageHandler {
    private static final int MOST_LATE_DIALS = 3;

    private final List<Future<?>> pending = new ArrayList<>();
    private final WeftSocketChannel channel;
    private final EventLoop loop;
    private final WeftIoHandler handler;
    private final InetSocketAddress remote;
    private final String uri;
    private @Nullable Connection connection;
    private String lastSilence = "";
    private int lateDials;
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
        CompletableFuture<Connection> attempt = handler.worker().connect(uri, new Switchboard(this));
        pending.add(attempt);
        attempt.whenComplete((open, failure) -> {
            pending.removeIf(Future::isDone);
            if (failure == null || isOver) {
                return;
            }
            if (isSilentServer(failure)) {
                fail(new ConnectTimeoutException(failure.getMessage()).initCause(failure));
            } else if (System.nanoTime() - start >= handler.connectTimeout().toNanos()) {
                // Until the host answers, the channel's time-out counts, even where it is longer than Weft's own.
                lastSilence = "; " + failure.getMessage();
                dialSoon();
            } else if (mayHaveSeemedPlain(failure, System.nanoTime() - start) && ++lateDials <= MOST_LATE_DIALS) {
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

    /** A pause or lost packets can delay our first bytes until the server's {@link Sniffer} takes us for a plain client. */
    private static boolean mayHaveSeemedPlain(Throwable failure, long nanos) {
        return nanos >= TimeUnit.MILLISECONDS.toNanos(Sniffer.SILENCE_MILLIS)
                && failure instanceof NoPathException noPath
                && noPath.paths().stream().anyMatch(path -> path.code().equals("link-failed"));
    }

    @Override
    public void onOpen(Connection open) {
        connection = open;
        if (isOver) {
            open.close();
        }
    }

    @Override
    public void onMessage(Connection from, Message message) {
        if (isOver) {
            return;
        }
        OptionalInt port = Greeting.read(message);
        if (port.isPresent()) {
            connection = null;
            cancel();
            ConnectionPath path = from.path();
            channel.onConnected(handler, from, Addresses.of(path, path.localAddress(), port.getAsInt()), remote);
        } else {
            fail("the peer at " + remote + " is a Weft node, but no Netty server of this version", null);
        }
    }

    @Override
    public void onClose(Connection closed, @Nullable WeftException failure) {
        fail(failure == null ? "the server at " + remote + " closed the connection" : failure.getMessage(), failure);
    }

    private void timeOut(int millis) {
        String what = connection == null ? lastSilence : "; a Weft node answered, but opened no Netty channel";
        fail(new ConnectTimeoutException("connection timed out after " + millis + " ms: " + remote + what));
    }

    private void fail(@Nullable String message, @Nullable Throwable cause) {
        fail(new ConnectException(message).initCause(cause));
    }

    private void fail(Throwable cause) {
        if (!isOver) {
            cancel();
            channel.onConnectFailed(cause);
        }
    }

    /** Calls off whatever is under way, and closes a connection that the channel has not taken. */
    void cancel() {
        if (!isOver) {
            isOver = true;
            List.copyOf(pending).forEach(future -> future.cancel(false));
            if (connection != null) {
                connection.close();
            }
        }
    }
}
