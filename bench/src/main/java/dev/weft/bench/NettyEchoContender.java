package dev.weft.bench;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import java.net.InetAddress;
import java.nio.channels.ClosedChannelException;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.HdrHistogram.Histogram;

/** An echo server and its client, with Netty's default options. It takes the option of {@link Channels}. */
public final class NettyEchoContender implements Contender {
    @Override
    public Server serve(Work work) throws InterruptedException {
        return new Channels(work).serve(InetAddress.getLoopbackAddress(), new Echo());
    }

    @Override
    public Map<Metric, Double> run(String port, Work work, Duration leadIn, Duration length) throws Exception {
        try (Channels channels = new Channels(work)) {
            Client client = new Client(work);
            Channel channel = channels.connect(port, client);
            client.runFor(channel, leadIn).get();
            return client.runFor(channel, length).get();
        }
    }

    private static final class Echo extends ChannelInboundHandlerAdapter {
        @Override
        public void channelRead(ChannelHandlerContext context, Object bytes) {
            context.write(bytes, context.voidPromise());
        }

        @Override
        public void channelReadComplete(ChannelHandlerContext context) {
            context.flush();
        }
    }

    /** Keeps a fixed number of messages under way, with a write for each and a flush for each batch of echoes. */
    private static final class Client extends ChannelInboundHandlerAdapter {
        private static final int MIN_IN_FLIGHT = 4;
        private static final int MAX_IN_FLIGHT = 1024;
        private static final int BYTES_IN_FLIGHT = 1 << 20;

        private final Histogram rttNanos = Figures.histogram();
        private final ByteBuf message;
        private final int size;
        private final int inFlight;
        private CompletableFuture<Map<Metric, Double>> result = new CompletableFuture<>();
        private long startNanos;
        private long lengthNanos;
        private long askedNanos;
        private long sent;
        private long echoedBytes;

        Client(Work work) {
            size = work.size();
            message = Unpooled.directBuffer(size).writeZero(size);
            inFlight = work.kind() == Work.Kind.ROUND_TRIPS
                    ? 1
                    : Math.max(MIN_IN_FLIGHT, Math.min(MAX_IN_FLIGHT, BYTES_IN_FLIGHT / size));
        }

        CompletableFuture<Map<Metric, Double>> runFor(Channel channel, Duration length) {
            CompletableFuture<Map<Metric, Double>> done = new CompletableFuture<>();
            channel.eventLoop().execute(() -> {
                result = done;
                rttNanos.reset();
                sent = 0;
                echoedBytes = 0;
                lengthNanos = length.toNanos();
                startNanos = System.nanoTime();
                refill(channel.pipeline().context(this), startNanos);
            });
            return done;
        }

        @Override
        public void channelRead(ChannelHandlerContext context, Object echo) {
            echoedBytes += ((ByteBuf) echo).readableBytes();
            ((ByteBuf) echo).release();
        }

        @Override
        public void channelReadComplete(ChannelHandlerContext context) {
            long now = System.nanoTime();
            boolean isAllBack = echoedBytes == sent * size;
            if (isAllBack && inFlight == 1) {
                rttNanos.recordValue(now - askedNanos);
            }
            if (now - startNanos < lengthNanos) {
                refill(context, now);
            } else if (isAllBack) {
                result.complete(
                        inFlight == 1 ? Figures.roundTrips(rttNanos) : Figures.stream(sent, size, now - startNanos));
            }
        }

        private void refill(ChannelHandlerContext context, long now) {
            for (long limit = echoedBytes / size + inFlight; sent < limit; sent++) {
                askedNanos = now;
                context.write(message.retainedDuplicate(), context.voidPromise());
            }
            context.flush();
        }

        @Override
        public void channelInactive(ChannelHandlerContext context) {
            message.release();
            result.completeExceptionally(new ClosedChannelException());
        }

        @Override
        public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
            result.completeExceptionally(cause);
        }
    }
}
