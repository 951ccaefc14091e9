package dev.weft.core.link;

import dev.weft.core.loop.NoInline;
import dev.weft.core.wire.FrameParser;
import dev.weft.core.wire.Preamble;
import dev.weft.spi.LinkHandler;
import dev.weft.spi.StreamLink;
import dev.weft.spi.TransportException;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** Stands between a plugin's link and its channel: it exchanges the preambles, and then puts TLS in between if that is on. */
final class Opening implements LinkHandler {
    private static final int MOST_EARLY_BYTES = 20 << 10;
    private static final BiConsumer<LinkHandler, ByteBuffer> PASS_UP = NoInline.biConsumer(LinkHandler::onBytes);

    private final OpenPort port;
    private final boolean dialler;
    private final byte[] preamble = new byte[Preamble.SIZE];
    private int received;
    /** What came after the peer's preamble while ours was unwritten; null once the layers above are in place. */
    private @Nullable ByteArrayOutputStream early = new ByteArrayOutputStream(0);

    @SuppressWarnings("NullAway.Init") // A plugin calls no handler before it has returned the link to begin().
    private Channel channel;

    @SuppressWarnings("NullAway.Init") // As above.
    private LinkHandler above;

    Opening(OpenPort port, boolean dialler) {
        this.port = port;
        this.dialler = dialler;
    }

    Channel begin(StreamLink link, Channel.Owner owner) {
        channel = new Channel(port, link, owner, new FrameParser(owner));
        above = channel;
        return channel;
    }

    /** Like {@link #begin}, for a link whose preambles another worker has exchanged. */
    void resume(Channel moved, LinkHandler layerAbove) {
        channel = moved;
        above = layerAbove;
        received = Preamble.SIZE;
        early = null;
    }

    @Override
    public void onConnected() {
        channel.reached(port.connectsInKernel() ? Channel.Progress.HOST_ANSWERED : Channel.Progress.PEER_ANSWERED);
        greet();
        channel.sendHeldBack();
    }

    private void greet() {
        if (port.tls().isEmpty()) {
            // It leaves with the first frame, if this event brings one, which saves a packet and a wake-up.
            channel.sendWithNext(Preamble.of(false, false));
            early = null;
            channel.onConnected();
            return;
        }
        channel.send(Preamble.of(true, false));
        channel.whenWritten(() -> {
            above = channel.secure(port.tls().orElseThrow(), dialler);
            byte[] held = Objects.requireNonNull(early).toByteArray();
            early = null;
            above.onConnected();
            onBytes(ByteBuffer.wrap(held));
        });
    }

    @Override
    public void onBytes(ByteBuffer bytes) {
        try {
            if (channel.isReadable()) {
                take(bytes);
                channel.sendHeldBack();
            }
        } catch (RuntimeException | Error e) {
            channel.onFault(e);
        }
    }

    private void take(ByteBuffer bytes) {
        if (received < Preamble.SIZE && bytes.hasRemaining()) {
            readPreamble(bytes);
        }
        if (!bytes.hasRemaining() || channel.isClosed()) {
            return;
        }
        if (early == null) {
            PASS_UP.accept(above, bytes);
        } else {
            hold(early, bytes);
        }
    }

    /** Nothing may reach the channel before TLS stands in between, not even if our preamble can never be written. */
    private void hold(ByteArrayOutputStream held, ByteBuffer bytes) {
        if (held.size() + bytes.remaining() > MOST_EARLY_BYTES) {
            channel.onFailed(new IOException("the peer sends, but does not read the preamble"));
            return;
        }
        byte[] copy = new byte[bytes.remaining()];
        bytes.get(copy);
        held.writeBytes(copy);
    }

    private void readPreamble(ByteBuffer bytes) {
        int count = Math.min(bytes.remaining(), Preamble.SIZE - received);
        bytes.get(preamble, received, count);
        received += count;
        if (!Preamble.startsWell(preamble, received)) {
            channel.failAfterWriting(Preamble.stranger(preamble, received));
            channel.close();
        } else if (received == Preamble.SIZE && !channel.isLingering()) {
            channel.reached(Channel.Progress.PEER_ANSWERED);
            try {
                Preamble.check(preamble, port.tls().isPresent());
                if (!dialler) {
                    greet();
                }
            } catch (TransportException mismatch) {
                if (!dialler) {
                    // Our preamble lets the dialler name the mismatch too.
                    channel.send(Preamble.of(port.tls().isPresent(), false));
                }
                channel.failAfterWriting(mismatch);
            }
        }
    }

    @Override
    public void onWritable() {
        above.onWritable();
    }

    @Override
    public void onFailed(IOException cause) {
        boolean cut = received > 0 && received < Preamble.SIZE;
        above.onFailed(cut ? new Channel.CutException(cause) : cause);
    }

    @Override
    public @Nullable ByteBuffer receiveTarget() {
        return channel.isReadable() ? above.receiveTarget() : null;
    }

    @Override
    public void onTargetFilled(int count) {
        above.onTargetFilled(count);
    }
}
