package dev.weft.bench;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import java.nio.channels.ClosedChannelException;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.HdrHistogram.Histogram;

/** The sending end of {@link NettyContender}. All its work is done on the event loop. */
final class NettySender extends ChannelInboundHandlerAdapter {
    private static final int MESSAGES_PER_FLUSH = 256;
    private static final int UNCOPIED_FROM_SIZE = 256 * 1024;

    private final Work work;
    private final boolean packed;
    private final ByteBuf frame;
    private final Histogram rttNanos = Figures.histogram();
    private CompletableFuture<Map<Metric, Double>> result = new CompletableFuture<>();
    private boolean streaming;
    private boolean inBatch;
    private long startNanos;
    private long lengthNanos;
    private long askedNanos;
    private long sent;

    NettySender(Work work) {
        this.work = work;
        this.packed = work.options().containsKey(NettyContender.PACKED);
        this.frame = Unpooled.directBuffer(Integer.BYTES + work.size())
                .writeInt(work.size())
                .writeZero(work.size());
    }

    CompletableFuture<Map<Metric, Double>> sendFor(Channel channel, Duration length) {
        CompletableFuture<Map<Metric, Double>> done = new CompletableFuture<>();
        channel.eventLoop().execute(() -> {
            ChannelHandlerContext context = channel.pipeline().context(this);
            result = done;
            rttNanos.reset();
            sent = 0;
            lengthNanos = length.toNanos();
            startNanos = System.nanoTime();
            streaming = work.kind() == Work.Kind.STREAM;
            if (streaming) {
                stream(context);
            } else {
                ask(context);
            }
        });
        return done;
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object answer) {
        long now = System.nanoTime();
        ((ByteBuf) answer).release();
        if (work.kind() == Work.Kind.STREAM) {
            result.complete(Figures.stream(sent, work.size(), now - startNanos));
            return;
        }
        rttNanos.recordValue(now - askedNanos);
        if (now - startNanos < lengthNanos) {
            ask(context);
        } else {
            result.complete(Figures.roundTrips(rttNanos));
        }
    }

    @Override
    public void channelWritabilityChanged(ChannelHandlerContext context) {
        if (!inBatch) {
            stream(context);
        }
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        result.completeExceptionally(new ClosedChannelException());
    }

    @Override
    public void handlerRemoved(ChannelHandlerContext context) {
        frame.release();
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        result.completeExceptionally(cause);
    }

    private void ask(ChannelHandlerContext context) {
        askedNanos = System.nanoTime();
        context.writeAndFlush(frames(context, 1), context.voidPromise());
    }

    private void stream(ChannelHandlerContext context) {
        inBatch = true;
        while (streaming && context.channel().isWritable()) {
            writeBatch(context);
            if (System.nanoTime() - startNanos >= lengthNanos) {
                streaming = false;
                context.write(context.alloc().directBuffer(Integer.BYTES).writeInt(0), context.voidPromise());
            }
            context.flush();
        }
        inBatch = false;
    }

    private void writeBatch(ChannelHandlerContext context) {
        if (work.size() >= UNCOPIED_FROM_SIZE) {
            context.write(frame.retainedDuplicate(), context.voidPromise());
            sent++;
            return;
        }
        if (packed) {
            context.write(frames(context, MESSAGES_PER_FLUSH), context.voidPromise());
        } else {
            for (int i = 0; i < MESSAGES_PER_FLUSH; i++) {
                context.write(frames(context, 1), context.voidPromise());
            }
        }
        sent += MESSAGES_PER_FLUSH;
    }

    private ByteBuf frames(ChannelHandlerContext context, int count) {
        int length = frame.readableBytes();
        ByteBuf buffer = context.alloc().directBuffer(count * length);
        for (int i = 0; i < count; i++) {
            buffer.writeBytes(frame, 0, length);
        }
        return buffer;
    }
}
