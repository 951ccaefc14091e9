package dev.weft.netty;

import dev.weft.Connection;
import dev.weft.Message;
import dev.weft.MessageHandler;
import dev.weft.WeftException;
import io.netty.channel.ChannelOutboundBuffer;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.channel.socket.ChannelInputShutdownReadComplete;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * A connection as a channel's two directions. Weft's callbacks only note what has happened; {@link #serve} then tells
 * the pipeline. The channel's loop only, but for the volatile fields.
 */
final class ByteStream implements MessageHandler {
    final Connection connection;

    private final WeftSocketChannel channel;
    private final Slot slot;
    private final Runnable clearReadPending;
    private final WeftIoHandler home;
    private final Inbox inbox;
    private final Outbox outbox;
    private final Receipt receipt;
    private @Nullable Throwable failure;
    private boolean isWriteWaiting;
    private boolean isWriteDue;
    private boolean hasInputEnded;
    private boolean isEndAnnounced;
    private volatile boolean isInputShutdown;
    private volatile boolean isOutputShutdown;

    /** Takes over the events of {@code connection}. */
    ByteStream(WeftSocketChannel channel, Slot slot, WeftIoHandler home, Connection connection) {
        this.channel = channel;
        this.slot = slot;
        this.connection = connection;
        this.clearReadPending = channel::clearReadPending;
        this.home = home;
        this.inbox = new Inbox(channel, connection, home.inboxes);
        this.outbox = new Outbox(channel, connection, home.loans, () -> onWritable(connection));
        this.receipt = new Receipt(connection, outbox, home.exitHook);
        this.hasInputEnded = connection.closed().isDone();
        this.failure = Outbox.failureOf(connection); // It may have failed while it waited to be accepted.
        connection.attach(this);
    }

    @Override
    public void onMessage(Connection from, Message message) {
        inbox.add(message);
        slot.request();
    }

    @Override
    public @Nullable ByteBuffer bufferFor(Connection from, int size) {
        return inbox.lend(size);
    }

    @Override
    public void onWritable(Connection writable) {
        isWriteDue = isWriteWaiting;
        slot.request();
    }

    @Override
    public void onEndOfInput(Connection ended) {
        hasInputEnded = true;
        slot.request();
    }

    @Override
    public void onClose(Connection closed, @Nullable WeftException cause) {
        inbox.dropLoan();
        receipt.onEnded();
        failure = cause;
        hasInputEnded = true;
        onWritable(closed); // A waiting write must fail.
    }

    void write(ChannelOutboundBuffer pending) throws IOException {
        receipt.onWrite();
        isWriteWaiting = !outbox.drain(pending);
        if (isWriteWaiting && !outbox.awaitsCallback()) {
            onWritable(connection); // A file region has stopped by itself, so no callback will come.
        }
    }

    void serve() {
        if (!inbox.isEmpty() && channel.wantsToRead()) {
            inbox.deliver(clearReadPending, home.servesOne());
            requestIfReadable();
        }
        if (isWriteDue) {
            isWriteDue = false;
            channel.resumeWriting();
        }
        if (hasInputEnded && inbox.isEmpty() && channel.isOpen()) {
            announceEnd();
        }
    }

    void beginRead() {
        inbox.resumeIfRoom();
        requestIfReadable();
    }

    private void requestIfReadable() {
        if (!inbox.isEmpty() && channel.wantsToRead()) {
            slot.request();
        }
    }

    private void announceEnd() {
        Throwable cause = failure;
        if (cause != null) {
            failure = null;
            channel.pipeline().fireExceptionCaught(Outbox.reset(cause));
        }
        if (cause != null || !channel.config().isAllowHalfClosure()) {
            channel.unsafe().close(channel.voidPromise());
        } else if (!isEndAnnounced) {
            isEndAnnounced = true;
            if (!isInputShutdown) {
                isInputShutdown = true;
                channel.pipeline().fireUserEventTriggered(ChannelInputShutdownEvent.INSTANCE);
            }
            channel.pipeline().fireUserEventTriggered(ChannelInputShutdownReadComplete.INSTANCE);
        }
    }

    boolean isInputShutdown() {
        return isInputShutdown;
    }

    boolean isOutputShutdown() {
        return isOutputShutdown;
    }

    void shutdownInput() {
        isInputShutdown = true;
        inbox.discard();
        slot.request();
    }

    void shutdownOutput() {
        isOutputShutdown = true;
        receipt.onShutdownOutput();
        connection.shutdownOutput();
        connection.flush();
    }

    /** Returns whether the peer holds all that was written, or never will. */
    boolean isSettled() {
        return receipt.isSettled();
    }

    void close() {
        inbox.discard();
        outbox.sendCompleted();
        receipt.onClose();
        if (channel.config().getSoLinger() == 0) {
            connection.abort("the channel was closed with SO_LINGER 0");
        } else {
            connection.close();
            connection.flush();
        }
    }
}
