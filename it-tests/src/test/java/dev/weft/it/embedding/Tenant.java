package dev.weft.it.embedding;

import dev.weft.Access;
import dev.weft.Block;
import dev.weft.Call;
import dev.weft.Connection;
import dev.weft.Message;
import dev.weft.MessageHandler;
import dev.weft.Node;
import dev.weft.Payload;
import dev.weft.Weft;
import dev.weft.netty.WeftIoHandler;
import dev.weft.netty.WeftServerSocketChannel;
import dev.weft.netty.WeftSocketChannel;
import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.handler.logging.LoggingHandler;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** An application that polls a worker on its caller's thread, and closes. It uses TCP and shared memory, and on request Netty. */
public final class Tenant implements Consumer<Boolean> {
    @Override
    public void accept(Boolean usesNetty) {
        for (String transport : List.of("tcp", "shm")) {
            try (Node server = Weft.open();
                    Node client = Weft.builder()
                            .set("transports", transport)
                            .set("progress", "manual")
                            .open();
                    Block block = server.allocate(1 << 20)) {
                server.describe();
                String uri =
                        server.listen("tcp://127.0.0.1:0", new Sharer(block)).peer();
                Connection peer = await(client, client.connect(uri, (from, message) -> {}));
                try (Payload key = await(client, peer.call(new byte[1 << 20], Duration.ofMinutes(1)))) {
                    await(client, peer.get(key.getLong(0), 0, ByteBuffer.allocateDirect(1 << 20)));
                }
                if (!peer.path().transport().equals(transport)) {
                    throw new AssertionError("the path is " + peer.path());
                }
            }
        }
        if (usesNetty) {
            useNetty();
        }
    }

    private static <T> T await(Node node, CompletableFuture<T> future) {
        while (!future.isDone()) {
            node.workers().get(0).poll(1_000_000);
        }
        return future.join();
    }

    private static void useNetty() {
        EventLoopGroup loop = new MultiThreadIoEventLoopGroup(1, WeftIoHandler.newFactory());
        Channel server = new ServerBootstrap()
                .group(loop)
                .channel(WeftServerSocketChannel.class)
                .childHandler(new LoggingHandler())
                .bind(InetAddress.getLoopbackAddress(), 0)
                .syncUninterruptibly()
                .channel();
        Channel client = new Bootstrap()
                .group(loop)
                .channel(WeftSocketChannel.class)
                .handler(new LoggingHandler())
                .connect(server.localAddress())
                .syncUninterruptibly()
                .channel();
        client.writeAndFlush(Unpooled.wrappedBuffer(new byte[1]));
        client.close().syncUninterruptibly();
        loop.shutdownGracefully(0, 1, TimeUnit.MINUTES).syncUninterruptibly();
    }

    private record Sharer(Block block) implements MessageHandler {
        @Override
        public void onMessage(Connection from, Message message) {}

        @Override
        public void onCall(Connection from, Message request, Call call) {
            call.reply(ByteBuffer.allocate(Long.BYTES)
                    .putLong(0, from.share(block, Access.READ).key()));
        }
    }
}
