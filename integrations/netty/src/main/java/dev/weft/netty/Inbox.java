package dev.weft.netty;

import dev.weft.Connection;
import dev.weft.Message;
import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelPipeline;
import io.netty.channel.RecvByteBufAllocator;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/** A channel's receive buffer: messages become a stream, in buffers from the channel's allocator. Its loop only. */
@SuppressWarnings("deprecation") // Channel.Unsafe still gives the old kind of handle.
final class Inbox {
    /** What one turn of Netty's default read loop takes. Beyond it the connection is paused. */
    private static final int HIGH_WATER_BYTES = 1 << 20;

    /** What a channel that is being read may hold although its loop's allowance is used up. */
    private static final int ASSURED_BYTES = 64 * 1024;

    private final ArrayDeque<ByteBuf> buffers = new ArrayDeque<>(4);
    private final TurnSizer turns = new TurnSizer();
    private final WeftSocketChannel channel;
    private final Connection connection;
    private final Allowance allowance;
    /** The connection is filling this with its next message. */
    private @Nullable ByteBuf lent;

    private int lentBytes;
    private int bytes;
    private boolean isPaused;
    private boolean isDiscarding;

    Inbox(WeftSocketChannel channel, Connection connection, Allowance allowance) {
        this.channel = channel;
        this.connection = connection;
        this.allowance = allowance;
    }

    /** Returns room for the next message, or null if it is to be copied into the allocator's buffers. */
    @Nullable
    ByteBuffer lend(int size) {
        pauseIfFull();
        if (isDiscarding
                || isPaused
                || !allowance.hasRoom()
                || size > Outbox.LARGEST_MESSAGE_BYTES
                || !channel.allowsReadOf(size)
                // A peer's word alone must not take more memory than it has really sent.
                || size > connection.counters().bytesReceived()) {
            return null;
        }
        ByteBuf room = channel.alloc().ioBuffer(size);
        if (room.nioBufferCount() != 1) {
            room.release();
            return null;
        }
        lent = room;
        lentBytes = size;
        allowance.add(size);
        return room.internalNioBuffer(0, size);
    }

    /** Releases what {@link #lend} gave out, once the connection has let go of it. */
    void dropLoan() {
        if (lent != null) {
            allowance.add(-lentBytes);
            lent.release();
            lent = null;
        }
    }

    void add(Message message) {
        if (isDiscarding) {
            dropLoan();
            return;
        }
        int size = message.size();
        if (lent != null) {
            buffers.add(lent.writerIndex(size));
            lent = null;
        } else {
            copy(message, size);
            allowance.add(size);
        }
        bytes += size;
        pauseIfFull();
    }

    /** Channels that are not being read stop at half of the allowance, so that they do not slow the others. */
    private int limit() {
        if (channel.wantsToRead()) {
            return allowance.hasRoom() ? HIGH_WATER_BYTES : ASSURED_BYTES;
        }
        return allowance.isUnderHalfUsed() ? HIGH_WATER_BYTES : 0;
    }

    private void pauseIfFull() {
        if (!isPaused && !isDiscarding && bytes >= limit()) {
            isPaused = true;
            connection.pause();
        }
    }

    void resumeIfRoom() {
        if (isPaused && bytes < limit() / 2) {
            resume();
        }
    }

    private void copy(Message message, int size) {
        for (int offset = 0; offset < size; ) {
            ByteBuf tail = writableTail();
            int count = Math.min(size - offset, tail.writableBytes());
            if (tail.nioBufferCount() == 1) {
                message.copyTo(offset, tail.internalNioBuffer(tail.writerIndex(), count), count);
                tail.writerIndex(tail.writerIndex() + count);
            } else {
                byte[] part = new byte[count];
                message.copyTo(offset, part, 0, count);
                tail.writeBytes(part);
            }
            offset += count;
        }
    }

    private ByteBuf writableTail() {
        ByteBuf tail = buffers.peekLast();
        if (tail == null || !tail.isWritable()) {
            tail = channel.unsafe().recvBufAllocHandle().allocate(channel.alloc());
            buffers.add(tail);
            tail.ensureWritable(1);
        }
        return tail;
    }

    boolean isEmpty() {
        return buffers.isEmpty();
    }

    /**
     * Makes one turn of the read loop, for as long as the allocator's handle wants. The inbox must not be empty.
     *
     * @param isAlone whether no other channel of the loop has work
     */
    void deliver(Runnable beforeEachRead, boolean isAlone) {
        ChannelPipeline pipeline = channel.pipeline();
        RecvByteBufAllocator.Handle handle = channel.unsafe().recvBufAllocHandle();
        handle.reset(channel.config());
        int most = turns.begin(bytes, isAlone);
        int taken = 0;
        do {
            ByteBuf buffer = take(most - taken);
            int count = buffer.readableBytes();
            taken += count;
            bytes -= count;
            allowance.add(-count);
            handle.attemptedBytesRead(count + buffer.writableBytes());
            handle.lastBytesRead(count);
            handle.incMessagesRead(1);
            beforeEachRead.run();
            pipeline.fireChannelRead(buffer);
        } while (taken < most && handle.continueReading() && !buffers.isEmpty());
        handle.readComplete();
        resumeIfRoom();
        pipeline.fireChannelReadComplete();
        turns.end(taken);
    }

    private ByteBuf take(int most) {
        ByteBuf first = buffers.element();
        if (first.readableBytes() <= most) {
            return buffers.remove();
        }
        // No slice: as on a socket, a handler may do anything with the buffer that it gets.
        ByteBuf part = channel.alloc().ioBuffer(most).writeBytes(first, most);
        first.discardReadBytes();
        return part;
    }

    /** Drops what it holds and whatever comes. */
    void discard() {
        isDiscarding = true;
        buffers.forEach(ByteBuf::release);
        buffers.clear();
        allowance.add(-bytes);
        bytes = 0;
        resume();
    }

    private void resume() {
        if (isPaused) {
            isPaused = false;
            connection.resume();
        }
    }
}
