package dev.weft.bench;

import io.netty.bootstrap.Bootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.SimpleChannelInboundHandler;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** Netty as in {@link NettyContender}, opening a connection for each echo. It takes the options of {@link ConnectLoop}. */
public final class NettyConnectContender implements Contender {
    @Override
    public Server serve(Work work) throws Exception {
        return NettyContender.serveAt(host(work), work);
    }

    @Override
    public Map<Metric, Double> run(String port, Work work, Duration leadIn, Duration length) throws Exception {
        InetSocketAddress server = new InetSocketAddress(host(work), Integer.parseInt(port));
        try (Channels channels = new Channels(work)) {
            return ConnectLoop.measure(
                    echoed -> new Bootstrap()
                            .group(channels.loop)
                            .channel(channels.clientType)
                            .disableResolver()
                            .handler(NettyContender.pipeline(work, true, new OneEcho(work.size(), echoed)))
                            .connect(server)
                            .addListener(connected -> {
                                if (!connected.isSuccess()) {
                                    echoed.completeExceptionally(connected.cause());
                                }
                            }),
                    channels.loop,
                    work,
                    leadIn,
                    length);
        }
    }

    private static InetAddress host(Work work) throws Exception {
        return InetAddress.getByName(work.option(WeftConnectContender.HOST, "127.0.0.1"));
    }

    private static final class OneEcho extends SimpleChannelInboundHandler<ByteBuf> {
        private final int size;
        private final CompletableFuture<ConnectLoop.Closer> echoed;

        OneEcho(int size, CompletableFuture<ConnectLoop.Closer> echoed) {
            super(ByteBuf.class);
            this.size = size;
            this.echoed = echoed;
        }

        @Override
        public void channelActive(ChannelHandlerContext context) {
            ByteBuf frame = context.alloc().ioBuffer(Integer.BYTES + size);
            context.writeAndFlush(frame.writeInt(size).writeZero(size), context.voidPromise());
        }

        @Override
        protected void channelRead0(ChannelHandlerContext context, ByteBuf echo) {
            echoed.complete(() -> close(context.channel()));
        }

        private static CompletableFuture<?> close(Channel channel) {
            CompletableFuture<Boolean> closed = new CompletableFuture<>();
            channel.close().addListener(done -> closed.complete(true));
            return closed;
        }
    }
}
