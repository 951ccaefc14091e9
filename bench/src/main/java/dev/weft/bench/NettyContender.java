package dev.weft.bench;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.PooledByteBufAllocator;
import io.netty.channel.AdaptiveRecvByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.WriteBufferWaterMark;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.epoll.EpollSocketChannel;
import io.netty.channel.socket.SocketChannel;
import io.netty.handler.codec.LengthFieldBasedFrameDecoder;
import io.netty.handler.ssl.SslHandler;
import io.netty.util.Version;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import javax.net.ssl.SSLEngine;

/** Netty on epoll, with one event loop at each end and messages framed by their length. */
public final class NettyContender implements Contender {
    /** The option that packs a whole batch of messages into one buffer. */
    static final String PACKED = "packed";

    /** The option that names a {@link TestKeys} file, and so turns on TLS. */
    static final String KEYS = "keys";

    private static final int MIB = 1 << 20;

    static List<String> jvmOptions() {
        List<String> options = new ArrayList<>(List.of(
                "-Dio.netty.machineId=02:00:00:00:00:01",
                "-Dio.netty.leakDetection.level=disabled",
                "-Dio.netty.buffer.checkAccessible=false",
                "-Dio.netty.buffer.checkBounds=false"));
        if (Runtime.version().feature() >= 23) {
            options.add("--sun-misc-unsafe-memory-access=allow");
        }
        return options;
    }

    static String name() {
        return "Netty "
                + Objects.requireNonNull(Version.identify().get("netty-transport"))
                        .artifactVersion()
                        .replace(".Final", "");
    }

    static Trial trial(Lab lab, String variant, Work work) {
        return lab.pair(NettyContender.class, jvmOptions()).trial(name() + variant, work);
    }

    @Override
    public Server serve(Work work) throws InterruptedException {
        return serveAt(InetAddress.getLoopbackAddress(), work);
    }

    static Server serveAt(InetAddress ip, Work work) throws InterruptedException {
        EventLoopGroup loop = new MultiThreadIoEventLoopGroup(1, EpollIoHandler.newFactory());
        Channel listener = new ServerBootstrap()
                .group(loop)
                .channel(EpollServerSocketChannel.class)
                .childHandler(pipeline(work, false, new Receiver(work.kind() == Work.Kind.ROUND_TRIPS)))
                .bind(ip, 0)
                .sync()
                .channel();
        int port = ((InetSocketAddress) listener.localAddress()).getPort();
        return Server.of(Integer.toString(port), () -> stop(loop));
    }

    @Override
    public Map<Metric, Double> run(String port, Work work, Duration leadIn, Duration length) throws Exception {
        EventLoopGroup loop = new MultiThreadIoEventLoopGroup(1, EpollIoHandler.newFactory());
        try {
            NettySender sender = new NettySender(work);
            Channel channel = new Bootstrap()
                    .group(loop)
                    .channel(EpollSocketChannel.class)
                    .handler(pipeline(work, true, sender))
                    .connect(InetAddress.getLoopbackAddress(), Integer.parseInt(port))
                    .sync()
                    .channel();
            sender.sendFor(channel, leadIn).get();
            Map<Metric, Double> figures = sender.sendFor(channel, length).get();
            channel.close().sync();
            return figures;
        } finally {
            stop(loop);
        }
    }

    static void stop(EventLoopGroup loop) throws InterruptedException {
        loop.shutdownGracefully(0, 5, TimeUnit.SECONDS).sync();
    }

    static ChannelHandler pipeline(Work work, boolean client, ChannelHandler last) {
        return new ChannelInitializer<SocketChannel>() {
            @Override
            protected void initChannel(SocketChannel channel) throws Exception {
                // Room for four large messages in flight; small ones are best kept within the cache.
                int room = Math.max(256 * 1024, 4 * work.size());
                channel.config()
                        .setTcpNoDelay(true)
                        .setAllocator(PooledByteBufAllocator.DEFAULT)
                        .setRecvByteBufAllocator(new AdaptiveRecvByteBufAllocator(512, 65_536, MIB))
                        .setWriteBufferWaterMark(new WriteBufferWaterMark(room * 3 / 4, room));
                if (work.options().containsKey(KEYS)) {
                    SSLEngine engine = TestKeys.context(work.option(KEYS, "")).createSSLEngine();
                    engine.setUseClientMode(client);
                    engine.setNeedClientAuth(true);
                    engine.setEnabledProtocols(new String[] {"TLSv1.3"});
                    // The suite that Weft prefers.
                    engine.setEnabledCipherSuites(new String[] {"TLS_AES_128_GCM_SHA256"});
                    channel.pipeline().addLast(new SslHandler(engine));
                }
                channel.pipeline().addLast(new LengthFieldBasedFrameDecoder(64 * MIB, 0, Integer.BYTES), last);
            }
        };
    }

    /** Echoes every frame, or only the empty one that ends a stream. */
    @ChannelHandler.Sharable
    private static final class Receiver extends ChannelInboundHandlerAdapter {
        private final boolean echo;

        Receiver(boolean echo) {
            this.echo = echo;
        }

        @Override
        public void channelRead(ChannelHandlerContext context, Object message) {
            ByteBuf frame = (ByteBuf) message;
            if (echo || frame.readableBytes() == Integer.BYTES) {
                context.writeAndFlush(frame, context.voidPromise());
            } else {
                frame.release();
            }
        }
    }
}
