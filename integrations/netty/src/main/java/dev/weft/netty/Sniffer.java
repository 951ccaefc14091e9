package dev.weft.netty;

import dev.weft.SocketFilter;
import dev.weft.Worker;
import io.netty.channel.EventLoop;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Tells a server's plain clients from Weft's links by their first bytes, or their lack. The server's loop only. */
final class Sniffer implements SocketFilter {
    /** Weft speaks first, so a client that is silent this long is plain. It outlasts one retransmission on Linux. */
    static final long SILENCE_MILLIS = 250;

    /** A link starts with these letters, and then its wire version. */
    private static final byte[] MAGIC = {'W', 'E', 'F', 'T'};

    private static final int TELLING_BYTES = MAGIC.length + 1;
    private static final Logger LOG = LoggerFactory.getLogger(Sniffer.class);

    private final Set<Undecided> undecided = new HashSet<>();
    private final EventLoop loop;
    private final Worker worker;
    private final BiConsumer<SocketChannel, ByteBuffer> onPlain;

    /** {@code onPlain} takes over a socket and the bytes that were read from it. */
    Sniffer(EventLoop loop, Worker worker, BiConsumer<SocketChannel, ByteBuffer> onPlain) {
        this.loop = loop;
        this.worker = worker;
        this.onPlain = onPlain;
    }

    /** Returns whether the remaining bytes are the start of a Weft link. Text that starts with the same letters is not. */
    static boolean startsLink(ByteBuffer bytes) {
        if (bytes.remaining() < TELLING_BYTES || !matchesMagic(bytes)) {
            return false;
        }
        byte version = bytes.get(bytes.position() + MAGIC.length);
        return version > 0 && version < '\t';
    }

    private static boolean matchesMagic(ByteBuffer bytes) {
        int count = Math.min(bytes.remaining(), MAGIC.length);
        return bytes.slice(bytes.position(), count).equals(ByteBuffer.wrap(MAGIC, 0, count));
    }

    @Override
    public void onAccepted(SocketChannel socket, Consumer<ByteBuffer> toWeft) {
        new Undecided(socket, toWeft).read(false);
    }

    /** Closes the sockets that have not shown what they are. */
    void close() {
        List.copyOf(undecided).forEach(Undecided::close);
    }

    static void close(SocketChannel socket) {
        try {
            socket.close();
        } catch (IOException e) {
            LOG.debug("Closing a socket failed", e);
        }
    }

    private final class Undecided {
        private final ByteBuffer first = ByteBuffer.allocate(TELLING_BYTES);
        private final SocketChannel socket;
        private final Consumer<ByteBuffer> toWeft;
        private @Nullable SelectionKey key;
        private @Nullable Future<?> deadline;

        Undecided(SocketChannel socket, Consumer<ByteBuffer> toWeft) {
            this.socket = socket;
            this.toWeft = toWeft;
        }

        void read(boolean isLate) {
            try {
                boolean hasEnded = socket.read(first) < 0;
                ByteBuffer seen = first.duplicate().flip();
                if (startsLink(seen)) {
                    stopWaiting();
                    toWeft.accept(seen); // Weft takes over the key.
                } else if (isLate || hasEnded || !first.hasRemaining() || !matchesMagic(seen)) {
                    stopWaiting();
                    if (key != null) {
                        key.cancel();
                    }
                    onPlain.accept(socket, seen);
                } else if (key == null) {
                    key = worker.register(socket, SelectionKey.OP_READ, ready -> read(false));
                    deadline = loop.schedule(() -> read(true), SILENCE_MILLIS, TimeUnit.MILLISECONDS);
                    undecided.add(this);
                }
            } catch (IOException e) {
                LOG.debug("A client broke off before it had said anything", e);
                close();
            }
        }

        void close() {
            stopWaiting();
            Sniffer.close(socket);
        }

        private void stopWaiting() {
            undecided.remove(this);
            if (deadline != null) {
                deadline.cancel(false);
            }
        }
    }
}
