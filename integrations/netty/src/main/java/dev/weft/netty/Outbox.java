package dev.weft.netty;

import dev.weft.Connection;
import dev.weft.SendResult;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelOutboundBuffer;
import io.netty.channel.DefaultFileRegion;
import io.netty.channel.FileRegion;
import java.io.IOException;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.nio.channels.WritableByteChannel;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;

/** Cuts a channel's writes into messages. Its loop only. */
final class Outbox implements WritableByteChannel {
    /** It stays in a core's cache, and with its headers it still fits in four of the kernel's largest packets. */
    static final int LARGEST_MESSAGE_BYTES = 252 * 1024;

    /** The receiver copies a small message twice if it spans two reads, so these are kept well below a read's size. */
    private static final int COPIED_MESSAGE_BYTES = 16 * 1024;

    private final Channel channel;
    private final Connection connection;
    private final Loans loans;
    private final int copiedBytes;
    private final int lentBytes;
    private final Parcel parcel;
    private final FileSender files;

    /** How much of the first pending buffer has been sent. Its reader index stays, since it may be written again. */
    private int offset;

    Outbox(Channel channel, Connection connection, Loans loans, Runnable onWritable) {
        this.loans = loans;
        this.channel = channel;
        this.connection = connection;
        this.copiedBytes = Math.min(COPIED_MESSAGE_BYTES, connection.maxMessageSize());
        this.lentBytes = Math.min(LARGEST_MESSAGE_BYTES, connection.maxMessageSize());
        this.parcel = new Parcel(connection, loans, lentBytes);
        this.files = new FileSender(connection, lentBytes, onWritable);
    }

    /** Returns whether a callback will say when a write that {@link #drain} left can go on. */
    boolean awaitsCallback() {
        return files.isWaiting() || !connection.isWritable();
    }

    /** Sends what the connection takes, and returns whether that was everything. */
    boolean drain(ChannelOutboundBuffer pending) throws IOException {
        try {
            for (Object next; (next = pending.current()) != null; ) {
                if (next instanceof ByteBuf buffer) {
                    int unsent = buffer.readableBytes() - offset;
                    int sent = unsent == 0 ? 0 : send(buffer, unsent, pending);
                    if (sent == 0 && unsent > 0) {
                        return false;
                    }
                    complete(pending, sent, sent == unsent);
                } else if (send((FileRegion) next, pending)) {
                    pending.remove();
                } else {
                    return false;
                }
            }
            return true;
        } finally {
            parcel.send();
            connection.flush();
        }
    }

    /** Hands every completed write to the connection. A write's listener may come here in the middle of {@link #drain}. */
    void sendCompleted() {
        parcel.send();
    }

    /** Sends from the first pending write, and returns how many bytes. */
    private int send(ByteBuf first, int unsent, ChannelOutboundBuffer pending) throws IOException {
        int index = first.readerIndex() + offset;
        boolean canBeLent = Loans.canBeLent(first);
        if (canBeLent) {
            parcel.send();
        }
        if (!parcel.isOpen()) {
            boolean isLoneAndSmall = pending.size() == 1 && unsent < Loans.SMALLEST_BYTES;
            if (isLoneAndSmall || !loans.hasRoom() || !connection.isWritable()) {
                return copy(first, index, unsent);
            }
        }
        return canBeLent ? lend(first, index, unsent) : parcel.add(first, index, unsent, channel.alloc());
    }

    /** Lends what a writable connection takes, and returns how much that was. */
    private int lend(ByteBuf buffer, int index, int length) {
        int sent = 0;
        do {
            int size = Math.min(length - sent, lentBytes);
            loans.send(connection, buffer, index + sent, size);
            sent += size;
        } while (sent < length && loans.hasRoom() && connection.isWritable());
        return sent;
    }

    private int copy(ByteBuf buffer, int index, int length) throws IOException {
        if (buffer.nioBufferCount() == 1) {
            // Not the buffer's cached view, since another loop may be writing the same buffer.
            return write(buffer.nioBuffer(index, length));
        }
        int sent = 0;
        for (ByteBuffer part : buffer.nioBuffers(index, length)) {
            sent += write(part);
            if (part.hasRemaining()) {
                break;
            }
        }
        return sent;
    }

    /** Reports progress, and completes the first write if it is whole. A listener may close the channel. */
    private void complete(ChannelOutboundBuffer pending, int sent, boolean isWhole) {
        offset = isWhole ? 0 : offset + sent;
        if (sent > 0) {
            pending.progress(sent);
        }
        if (isWhole) {
            pending.remove();
        }
    }

    private boolean send(FileRegion region, ChannelOutboundBuffer pending) throws IOException {
        parcel.send();
        if (FileSender.canSend(region)) {
            return files.send((DefaultFileRegion) region, pending);
        }
        while (region.transferred() < region.count() && !pending.isEmpty()) {
            long sent = region.transferTo(this, region.transferred());
            if (sent <= 0) {
                return region.transferred() >= region.count();
            }
            pending.progress(sent);
        }
        return true;
    }

    @Override
    public int write(ByteBuffer source) throws IOException {
        int start = source.position();
        int end = source.limit();
        SendResult result = SendResult.SENT;
        while (result == SendResult.SENT && source.position() < end) {
            source.limit(source.position() + Math.min(end - source.position(), copiedBytes));
            result = connection.trySend(source);
            if (result == SendResult.SENT) {
                source.position(source.limit());
            }
            source.limit(end);
        }
        if (result == SendResult.CLOSED) {
            throw brokenPipe(connection);
        }
        return source.position() - start;
    }

    static IOException brokenPipe(Connection connection) {
        Throwable failure = failureOf(connection);
        return failure == null ? new SocketException("Broken pipe: the " + connection + " has ended") : reset(failure);
    }

    /** Returns why {@code connection} failed, or null if it is open or ended in order. */
    static @Nullable Throwable failureOf(Connection connection) {
        Throwable failure = connection.closed().handle((closed, cause) -> cause).getNow(null);
        return failure instanceof CompletionException ? failure.getCause() : failure;
    }

    /** Returns a connection's failure in the words by which Netty's handlers know a lost peer. */
    static IOException reset(Throwable failure) {
        IOException reset = new SocketException("Connection reset: " + failure.getMessage());
        reset.initCause(failure);
        return reset;
    }

    @Override
    public boolean isOpen() {
        return true;
    }

    /** Does nothing: a file region has no business ending the channel. */
    @Override
    public void close() {}
}
