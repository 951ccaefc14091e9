package dev.weft.ib;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.NodeBuilder;
import dev.weft.Weft;
import dev.weft.it.harness.Command;
import dev.weft.it.harness.Namespace;
import dev.weft.it.harness.Network;
import dev.weft.netty.WeftIoHandler;
import dev.weft.netty.WeftServerSocketChannel;
import dev.weft.netty.WeftSocketChannel;
import dev.weft.tcp.TcpProvider;
import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.DefaultFileRegion;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.SimpleChannelInboundHandler;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A Netty channel that is dialled by TCP moves to the double's fabric, with its child on another loop than its server. */
class NettyOverIbTest {
    private static final int PORT = 7000;

    private final List<EventLoopGroup> groups = new ArrayList<>();
    private final ByteArrayOutputStream echoed = new ByteArrayOutputStream();
    private final Semaphore count = new Semaphore(0);

    /** Only a listener on the wildcard address offers the fabric, so the channels run in a namespace. */
    @Test
    void smallWritesLargeOnesAndAFileComeBackInOrder(@TempDir Path folder) {
        try (Network network = new Network()) {
            Namespace host = network.host();
            host.link("a0", "10.9.0.1/24", network.host(), "b0", "10.9.0.2/24");
            Command.java(NettyOverIbTest.class, folder.toString())
                    .jvmOptions("-Dproject.root=" + System.getProperty("project.root"))
                    .on(host)
                    .run()
                    .expectStatus(0)
                    .expectText("echoed over ib");
        }
    }

    public static void main(String[] arguments) throws Exception {
        NettyOverIbTest test = new NettyOverIbTest();
        try {
            test.echo(Path.of(arguments[0]));
        } finally {
            test.groups.forEach(group -> group.shutdownGracefully(0, 1, TimeUnit.MINUTES));
        }
    }

    private void echo(Path folder) throws Exception {
        new ServerBootstrap()
                .group(loop("hca1", "ib,tcp"), loop("hca1", "ib,tcp"))
                .channel(WeftServerSocketChannel.class)
                .childHandler(new ChannelInboundHandlerAdapter() {
                    @Override
                    public void channelRead(ChannelHandlerContext context, Object bytes) {
                        context.writeAndFlush(bytes);
                    }
                })
                .bind(PORT)
                .sync();
        WeftSocketChannel client = (WeftSocketChannel) new Bootstrap()
                .group(loop("hca0", "ib"))
                .channel(WeftSocketChannel.class)
                .handler(new Collector())
                .connect("10.9.0.1", PORT)
                .sync()
                .channel();

        byte[] sent = new byte[8 << 20];
        new SplittableRandom(1).nextBytes(sent);
        int at = 0;
        for (int size = 1; size <= 2 << 20; at += size, size *= 2) {
            client.writeAndFlush(client.alloc().directBuffer(size).writeBytes(sent, at, size));
        }
        client.writeAndFlush(
                new DefaultFileRegion(Files.write(folder.resolve("file"), sent).toFile(), at, sent.length - at));

        assertTrue(count.tryAcquire(sent.length, 1, TimeUnit.MINUTES), () -> "only " + echoed.size() + " bytes came");
        assertArrayEquals(sent, echoed.toByteArray());
        System.out.println("echoed over " + client.path().orElseThrow().transport());
        client.shutdownOutput().sync();
        client.closeFuture().sync();
    }

    private EventLoopGroup loop(String adapter, String transports) {
        EventLoopGroup group = new MultiThreadIoEventLoopGroup(1, WeftIoHandler.newFactory(() -> {
            NodeBuilder builder = Weft.builder();
            InfinibandDouble.attach(builder, adapter);
            Stream.of("probe", "connect", "handshake").forEach(wait -> builder.set(wait + "-timeout", "1m"));
            return builder.provider(new TcpProvider()).set("transports", transports);
        }));
        groups.add(group);
        return group;
    }

    private final class Collector extends SimpleChannelInboundHandler<ByteBuf> {
        @Override
        protected void channelRead0(ChannelHandlerContext context, ByteBuf read) throws IOException {
            int size = read.readableBytes();
            read.readBytes(echoed, size);
            count.release(size);
        }
    }
}
