package dev.weft.it.netty;

import dev.weft.WeftException;
import dev.weft.netty.WeftIoHandler;
import dev.weft.netty.WeftServerSocketChannel;
import dev.weft.netty.WeftSocketChannel;
import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.SimpleChannelInboundHandler;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Semaphore;

/**
 * With a number, a Netty echo server with a boss and that many other loops. With a number and a host, a client with that
 * many channels, which has a byte echoed on each for every line of input.
 */
public final class EchoPeer {
    private static final int PORT = 7000;

    private EchoPeer() {}

    public static void main(String[] arguments) throws Exception {
        int count = Integer.parseInt(arguments[0]);
        BufferedReader orders = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        if (arguments.length == 1) {
            new ServerBootstrap()
                    .group(loops(1), loops(count))
                    .channel(WeftServerSocketChannel.class)
                    .childHandler(new Echo())
                    .bind(PORT)
                    .sync();
            System.out.println("listening " + PORT);
            orders.readLine();
        } else {
            Semaphore echoed = new Semaphore(0);
            Bootstrap clients = new Bootstrap()
                    .group(loops(1))
                    .channel(WeftSocketChannel.class)
                    .handler(new Tally(echoed));
            List<Channel> channels = new ArrayList<>();
            for (int i = 0; i < count; i++) {
                channels.add(clients.connect(arguments[1], PORT).sync().channel());
            }
            while (orders.readLine() != null) {
                channels.forEach(channel -> channel.writeAndFlush(Unpooled.wrappedBuffer(new byte[1])));
                echoed.acquire(count);
                System.out.println("echoed");
            }
        }
        System.exit(0);
    }

    private static EventLoopGroup loops(int count) {
        return new MultiThreadIoEventLoopGroup(count, WeftIoHandler.newFactory());
    }

    @ChannelHandler.Sharable
    private static final class Echo extends ChannelInboundHandlerAdapter {
        @Override
        public void channelActive(ChannelHandlerContext context) {
            System.out.println("child on " + Thread.currentThread().getName());
        }

        @Override
        public void channelRead(ChannelHandlerContext context, Object bytes) {
            context.writeAndFlush(bytes);
        }
    }

    @ChannelHandler.Sharable
    private static final class Tally extends SimpleChannelInboundHandler<ByteBuf> {
        private final Semaphore echoed;

        Tally(Semaphore echoed) {
            this.echoed = echoed;
        }

        @Override
        protected void channelRead0(ChannelHandlerContext context, ByteBuf bytes) {
            echoed.release(bytes.readableBytes());
        }

        @Override
        public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
            System.out.println("failed: " + (cause.getCause() instanceof WeftException weft ? weft.code() : cause));
        }
    }
}
