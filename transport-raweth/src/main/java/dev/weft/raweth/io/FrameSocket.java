package dev.weft.raweth.io;

import dev.weft.raweth.flow.FlowRule;
import dev.weft.spi.TransportException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * Sends whole frames on one device, and receives those that its rules select. Sending and receiving never block and
 * allocate nothing. For one thread at a time.
 */
public interface FrameSocket extends AutoCloseable {
    /** The most rules of one socket. An adapter may hold fewer. */
    int MAX_RULES = 8192;

    /**
     * Starts to receive the frames that match any of {@code rules}, once each.
     *
     * @throws TransportException past {@link #MAX_RULES}, or if the adapter refuses one; none is added then
     */
    void addRules(List<FlowRule> rules) throws IOException;

    /**
     * Lends a big-endian buffer whose remaining bytes hold the largest frame, until the next call to this socket.
     * Returns null if the send queue is full.
     */
    @Nullable
    ByteBuffer claim() throws IOException;

    /** Queues the first {@code length} bytes of the claimed room. */
    void commit(int length);

    /** Hands the queued frames to the device. Returns false if some must wait, and the call should be repeated soon. */
    boolean flush() throws IOException;

    /** Gives {@code handler} a batch of received frames, and returns how many it took from the queue. */
    int poll(FrameHandler handler) throws IOException;

    /** Prepares for a sleep on {@link #descriptor}. Returns false if a frame is waiting already. */
    boolean arm() throws IOException;

    /** Returns the descriptor that becomes readable at the first frame after {@link #arm}. */
    int descriptor();

    /** Returns how many frames the device refused to send, because it was down or its queue was full. */
    long sendDrops();

    /** Returns how many selected frames found no room, if the back end can tell. */
    OptionalLong receiveDrops() throws IOException;

    /** Releases the queues, and every buffer that was lent. This can take tens of milliseconds. */
    @Override
    void close();

    /** Throws unless a socket can hold {@code count} rules. */
    static void checkRuleCount(int count) throws TransportException {
        if (count > MAX_RULES) {
            throw new TransportException(
                    "one socket holds at most " + MAX_RULES + " flow rules, not " + count,
                    "cover several flows with one masked rule");
        }
    }
}
