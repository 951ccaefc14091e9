package dev.weft.bench;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.PooledByteBufAllocator;
import io.netty.channel.AdaptiveRecvByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.WriteBufferWaterMark;
import io.netty.channel.socket.SocketChannel;
import io.netty.handler.codec.ByteToMessageDecoder;
import io.netty.handler.codec.LengthFieldBasedFrameDecoder;
import io.netty.handler.ssl.SslProvider;
import io.netty.util.Version;
import java.net.InetAddress;
import java.nio.channels.ClosedChannelException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.stream.Stream;

/** Netty with messages framed by their length. It takes the options of {@link Channels} and {@link Exchanges}. */
public final class NettyContender implements Contender {
    /** The option that packs a whole batch of messages into one buffer. */
    static final String PACKED = "packed";

    /** The option that names a {@link TestKeys} file, and so turns on TLS. */
    static final String KEYS = "keys";

    /** The option that has TLS done by BoringSSL, and not by the JDK. */
    static final String BORING_SSL = "boringssl";

    /** The option that keeps the pieces of a frame as they arrive, where the default copies them together. */
    static final String COMPOSITE = "composite";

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

    static JvmPair pair(Lab lab) {
        return lab.pair(NettyContender.class, jvmOptions());
    }

    /** Returns a trial of large messages for each way to collect a frame, since either may be the faster. */
    static Stream<Trial> largeStreams(JvmPair jvms, String name, Work work) {
        return Stream.of(jvms.trial(name, work), jvms.trial(name + ", composite", work.with(COMPOSITE, "true")));
    }

    @Override
    public Server serve(Work work) throws InterruptedException {
        return serveAt(InetAddress.getLoopbackAddress(), work);
    }

    static Server serveAt(InetAddress ip, Work work) throws InterruptedException {
        return new Channels(work).serve(ip, pipeline(work, false, new Receiver(work.kind() == Work.Kind.ROUND_TRIPS)));
    }

    @Override
    public Map<Metric, Double> run(String port, Work work, Duration leadIn, Duration length) throws Exception {
        try (Channels channels = new Channels(work)) {
            if (work.has(Exchanges.FROM_APPLICATION)) {
                Caller caller = new Caller();
                Channel channel = channels.connect(port, pipeline(work, true, caller));
                return Exchanges.measure(() -> caller.ask(channel, work.size()), work, leadIn, length);
            }
            NettySender sender = new NettySender(work);
            Channel channel = channels.connect(port, pipeline(work, true, sender));
            sender.sendFor(channel, leadIn).get();
            Map<Metric, Double> figures = sender.sendFor(channel, length).get();
            channel.close().sync();
            return figures;
        }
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
                if (work.has(KEYS)) {
                    SslProvider engine = work.has(BORING_SSL) ? SslProvider.OPENSSL : SslProvider.JDK;
                    channel.pipeline()
                            .addLast(TestKeys.context(work.option(KEYS, ""), client, engine)
                                    .newHandler(channel.alloc()));
                }
                LengthFieldBasedFrameDecoder frames = new LengthFieldBasedFrameDecoder(64 * MIB, 0, Integer.BYTES);
                if (work.has(COMPOSITE)) {
                    frames.setCumulator(ByteToMessageDecoder.COMPOSITE_CUMULATOR);
                }
                channel.pipeline().addLast(frames, last);
            }
        };
    }

    /** Lets another thread send a request and wait for its reply. */
    private static final class Caller extends SimpleChannelInboundHandler<ByteBuf> {
        private volatile CompletableFuture<Integer> reply = new CompletableFuture<>();

        void ask(Channel channel, int size) throws InterruptedException, ExecutionException {
            reply = new CompletableFuture<>();
            ByteBuf frame = channel.alloc().ioBuffer(Integer.BYTES + size);
            channel.writeAndFlush(frame.writeInt(size).writeZero(size), channel.voidPromise());
            reply.get();
        }

        @Override
        protected void channelRead0(ChannelHandlerContext context, ByteBuf frame) {
            reply.complete(frame.readableBytes());
        }

        @Override
        public void channelInactive(ChannelHandlerContext context) {
            reply.completeExceptionally(new ClosedChannelException());
        }
    }

    /** Echoes every frame, or only the empty one that ends a stream, whose large messages it reads. */
    @ChannelHandler.Sharable
    private static final class Receiver extends ChannelInboundHandlerAdapter {
        private final Reader reader = new Reader();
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
                if (frame.readableBytes() >= Reader.FROM_SIZE) {
                    reader.read(frame);
                }
                frame.release();
            }
        }
    }
}
