package dev.weft.bench;

import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.DefaultFileRegion;
import io.netty.channel.SimpleChannelInboundHandler;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;

/** A Netty server that answers each request with a cached file, as a file region. It takes the option of {@link Channels}. */
public final class NettyFileContender implements Contender {
    @Override
    public Server serve(Work work) throws IOException, InterruptedException {
        Path file = Files.write(Files.createTempFile("weft-bench", null), new byte[work.size()]);
        Server server = new Channels(work)
                .serve(InetAddress.getLoopbackAddress(), new SimpleChannelInboundHandler<ByteBuf>() {
                    @Override
                    protected void channelRead0(ChannelHandlerContext context, ByteBuf request) {
                        context.writeAndFlush(
                                new DefaultFileRegion(file.toFile(), 0, work.size()), context.voidPromise());
                    }
                });
        return Server.of(server.address(), () -> {
            server.stop().call();
            Files.delete(file);
        });
    }

    @Override
    public Map<Metric, Double> run(String port, Work work, Duration leadIn, Duration length) throws Exception {
        Semaphore files = new Semaphore(0);
        try (Channels channels = new Channels(work)) {
            Channel channel = channels.connect(port, new SimpleChannelInboundHandler<ByteBuf>() {
                private long received;

                @Override
                protected void channelRead0(ChannelHandlerContext context, ByteBuf bytes) {
                    received += bytes.readableBytes();
                    if (received % work.size() == 0) {
                        files.release();
                    }
                }
            });
            return Exchanges.measure(
                    () -> {
                        channel.writeAndFlush(channel.alloc().buffer(1).writeByte(0), channel.voidPromise());
                        if (!files.tryAcquire(1, TimeUnit.MINUTES)) {
                            throw new IOException("the file did not arrive");
                        }
                    },
                    work,
                    leadIn,
                    length);
        }
    }
}
