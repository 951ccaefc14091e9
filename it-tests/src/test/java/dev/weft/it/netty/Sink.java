package dev.weft.it.netty;

import dev.weft.netty.WeftIoHandler;
import dev.weft.netty.WeftServerSocketChannel;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.SimpleChannelInboundHandler;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/** A Netty server that checks what a {@link Source} writes. It reads nothing before the line {@code read}. */
final class Sink extends SimpleChannelInboundHandler<ByteBuf> {
    private static volatile boolean isReading;

    private final ByteBuf expected;
    private int bytes;

    private Sink(ByteBuf expected) {
        this.expected = expected;
    }

    public static void main(String[] args) throws IOException, InterruptedException {
        ByteBuf expected = Source.payload(Integer.parseInt(args[0]));
        Queue<Channel> children = new ConcurrentLinkedQueue<>();
        Channel server = new ServerBootstrap()
                .group(new MultiThreadIoEventLoopGroup(1, WeftIoHandler.newFactory()))
                .channel(WeftServerSocketChannel.class)
                .childOption(ChannelOption.AUTO_READ, false)
                .childHandler(new ChannelInitializer<>() {
                    @Override
                    protected void initChannel(Channel child) {
                        children.add(child);
                        child.pipeline().addLast(new Sink(expected));
                        if (isReading) {
                            child.config().setAutoRead(true);
                        }
                    }
                })
                .bind("127.0.0.1", 0)
                .sync()
                .channel();
        System.out.println("listening " + ((InetSocketAddress) server.localAddress()).getPort());
        BufferedReader lines = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        for (String line; (line = lines.readLine()) != null; ) {
            if (line.equals("read")) {
                isReading = true;
                children.forEach(child -> child.config().setAutoRead(true));
            }
        }
    }

    @Override
    protected void channelRead0(ChannelHandlerContext context, ByteBuf read) {
        if (!ByteBufUtil.equals(read, read.readerIndex(), expected, bytes, read.readableBytes())) {
            System.out.println("failed: wrong bytes after " + bytes);
        }
        bytes += read.readableBytes();
        if (bytes == expected.capacity()) {
            System.out.println("complete");
        }
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        System.out.println("failed: " + cause);
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        System.out.println("ended after " + bytes + " bytes");
    }
}
