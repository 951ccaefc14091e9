package dev.weft.netty;

import dev.weft.Connection;
import dev.weft.SendResult;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelOutboundBuffer;
import io.netty.channel.FileRegion;
import java.io.IOException;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.nio.channels.WritableByteChannel;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;

/** Cuts a channel's writes into messages. Its loop only. */
final class Outbox implements WritableByteChannel {
    /** Large enough that its system calls cost little, and small enough to stay in a core's cache. */
    static final int LARGEST_MESSAGE_BYTES = 256 * 1024;

    /** The receiver copies a small message twice if it spans two reads, so these are kept well below a read's size. */
    private static final int COPIED_MESSAGE_BYTES = 16 * 1024;

    private final Channel channel;
    private final Connection connection;
    private final int copiedBytes;
    private final int lentBytes;
    private final Gatherer gatherer;

    Outbox(Channel channel, Connection connection) {
        this.channel = channel;
        this.connection = connection;
        this.copiedBytes = Math.min(COPIED_MESSAGE_BYTES, connection.maxMessageSize());
        this.lentBytes = Math.min(LARGEST_MESSAGE_BYTES, connection.maxMessageSize());
        this.gatherer = new Gatherer(lentBytes);
    }

    /** Sends what the connection takes, and returns whether that was everything. */
    boolean drain(ChannelOutboundBuffer pending, @Nullable Loans loans) throws IOException {
        try {
            for (Object next; (next = pending.current()) != null; ) {
                if (next instanceof ByteBuf first && loans != null && sendInBulk(first, pending, loans)) {
                    continue;
                }
                boolean isDone =
                        next instanceof ByteBuf buffer ? send(buffer, pending) : send((FileRegion) next, pending);
                if (!isDone) {
                    return false;
                }
                // A listener of the write's progress may have closed the channel.
                if (!pending.isEmpty()) {
                    pending.remove();
                }
            }
            return true;
        } finally {
            connection.flush();
        }
    }

    /** Sends the start of {@code pending} in as few messages as it can, or returns false if that gains nothing. */
    private boolean sendInBulk(ByteBuf first, ChannelOutboundBuffer pending, Loans loans) throws IOException {
        boolean isLoneAndSmall = pending.size() == 1 && first.readableBytes() < Loans.SMALLEST_BYTES;
        if (isLoneAndSmall || !first.isReadable() || !loans.hasRoom() || !connection.isWritable()) {
            return false;
        }
        int sent;
        if (Loans.canBeLent(first)) {
            sent = lend(first, loans);
        } else {
            ByteBuf parcel = gatherer.gather(pending, channel.alloc());
            try {
                sent = parcel.readableBytes() < Loans.SMALLEST_BYTES ? write(parcel.nioBuffer()) : lend(parcel, loans);
            } finally {
                parcel.release();
            }
        }
        pending.removeBytes(sent);
        return true;
    }

    /** Lends what a writable connection takes, and returns how much that was. */
    private int lend(ByteBuf buffer, Loans loans) {
        int sent = 0;
        do {
            int size = Math.min(buffer.readableBytes() - sent, lentBytes);
            loans.send(connection, buffer, buffer.readerIndex() + sent, size);
            sent += size;
        } while (sent < buffer.readableBytes() && loans.hasRoom() && connection.isWritable());
        return sent;
    }

    private boolean send(ByteBuf buffer, ChannelOutboundBuffer pending) throws IOException {
        int length = buffer.readableBytes();
        int sent = 0;
        if (length == 0) {
            return true;
        } else if (buffer.nioBufferCount() == 1) {
            sent = write(buffer.internalNioBuffer(buffer.readerIndex(), length));
        } else {
            for (ByteBuffer part : buffer.nioBuffers()) {
                sent += write(part);
                if (part.hasRemaining()) {
                    break;
                }
            }
        }
        // As on a socket, a buffer that leaves in one piece keeps its reader index.
        if (sent < length) {
            buffer.skipBytes(sent);
        }
        if (sent > 0) {
            pending.progress(sent);
        }
        return sent == length;
    }

    private boolean send(FileRegion region, ChannelOutboundBuffer pending) throws IOException {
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
            throw brokenPipe();
        }
        return source.position() - start;
    }

    private IOException brokenPipe() {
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
