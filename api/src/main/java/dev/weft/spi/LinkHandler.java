package dev.weft.spi;

import java.io.IOException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Takes the events of a {@link StreamLink}, on the worker's thread. Weft implements it; its methods do not throw. */
public interface LinkHandler {
    /** Says that a dialled link can be written. It comes before any bytes, and never for an accepted link. */
    void onConnected();

    /**
     * Takes all the remaining bytes of the link's own buffer, which is lent for this call. The handler may change its
     * position and limit, but not its content.
     */
    void onBytes(ByteBuffer bytes);

    /** Says that there is room again after a write that left bytes. */
    void onWritable();

    /**
     * Says that the link has ended, also if the peer closed it, after the last bytes. The handler then closes it.
     *
     * <p>Two types, as the failure or among its causes, are evidence by which Weft knows a dead peer without waiting
     * for {@code peer-timeout}. They mean the same when a dial, a write or a flush throws them.
     *
     * <ul>
     *   <li>{@link java.io.EOFException}: the peer's host closed or reset the link.
     *   <li>{@link java.net.ConnectException}: the peer's host answered a dial, and nothing listens there.
     * </ul>
     *
     * <p>A time-out, a local error, an unreachable host and a cut must be neither.
     */
    void onFailed(IOException cause);

    /**
     * Offers a direct buffer for the next bytes, which saves a copy in a large message; null if there is none now. A link
     * may ignore this. Otherwise it advances the buffer's position as it fills it, and calls {@link #onTargetFilled}
     * before any other call to Weft. If no bytes came, it just drops the buffer.
     */
    default @Nullable ByteBuffer receiveTarget() {
        return null;
    }

    /** Says that {@code count} bytes, at least one, were put into the buffer from {@link #receiveTarget}. */
    default void onTargetFilled(int count) {}
}
