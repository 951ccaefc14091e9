package dev.weft.bench;

import dev.weft.Weft;
import dev.weft.netty.WeftIoHandler;
import dev.weft.netty.WeftServerSocketChannel;
import dev.weft.netty.WeftSocketChannel;
import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandler;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.ServerChannel;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.epoll.EpollSocketChannel;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.concurrent.TimeUnit;

/** One Netty event loop and its channel classes: Weft's if the work has the option {@link #TRANSPORT}, and else epoll's. */
final class Channels implements AutoCloseable {
    /** The option that names Weft's transport. */
    static final String TRANSPORT = "netty:transport";

    final EventLoopGroup loop;
    final Class<? extends ServerChannel> serverType;
    final Class<? extends Channel> clientType;

    Channels(Work work) {
        boolean isOnWeft = work.has(TRANSPORT);
        loop = new MultiThreadIoEventLoopGroup(
                1,
                isOnWeft
                        ? WeftIoHandler.newFactory(() -> Weft.builder().set("transports", work.option(TRANSPORT, "")))
                        : EpollIoHandler.newFactory());
        serverType = isOnWeft ? WeftServerSocketChannel.class : EpollServerSocketChannel.class;
        clientType = isOnWeft ? WeftSocketChannel.class : EpollSocketChannel.class;
    }

    /** Returns a server whose address is its port, and whose end closes these channels. */
    Contender.Server serve(InetAddress ip, ChannelHandler handler) throws InterruptedException {
        Channel listener = new ServerBootstrap()
                .group(loop)
                .channel(serverType)
                .childHandler(handler)
                .bind(ip, 0)
                .sync()
                .channel();
        return Contender.Server.of(Integer.toString(((InetSocketAddress) listener.localAddress()).getPort()), this);
    }

    Channel connect(String port, ChannelHandler handler) throws InterruptedException {
        return new Bootstrap()
                .group(loop)
                .channel(clientType)
                .handler(handler)
                .connect(InetAddress.getLoopbackAddress(), Integer.parseInt(port))
                .sync()
                .channel();
    }

    @Override
    public void close() {
        loop.shutdownGracefully(0, 5, TimeUnit.SECONDS).syncUninterruptibly();
    }
}
