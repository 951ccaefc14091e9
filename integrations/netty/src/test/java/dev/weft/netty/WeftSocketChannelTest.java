package dev.weft.netty;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.weft.Connection;
import dev.weft.ConnectionPath;
import dev.weft.Listener;
import dev.weft.Message;
import dev.weft.MessageHandler;
import dev.weft.Node;
import dev.weft.Peer;
import dev.weft.Weft;
import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.ConnectTimeoutException;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.channel.socket.ChannelOutputShutdownEvent;
import io.netty.util.NetUtil;
import java.net.BindException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketAddress;
import java.net.SocketException;
import java.nio.channels.ClosedChannelException;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What Netty's suite tests only against plain sockets, and what is particular to Weft. */
class WeftSocketChannelTest {
    @RegisterExtension
    static final Loops LOOPS = new Loops();

    private final BlockingQueue<Recorder> children = new LinkedBlockingQueue<>();
    private final Recorder client = new Recorder();

    @Test
    void childrenSpreadOverTheirGroupAndAreDrivenByTheirOwnLoops() throws Exception {
        Channel server = listen(true);
        Set<Object> loops = new HashSet<>();
        for (int i = 0; i < 4; i++) {
            WeftSocketChannel dialled = connect(server.localAddress(), new Recorder());
            WeftSocketChannel child = children.take().channel;
            assertSame(LOOPS.group("children", 2), child.eventLoop().parent());
            assertEquals("tcp", child.path().orElseThrow().transport());
            assertEquals(server.localAddress(), dialled.remoteAddress());
            assertEquals(server.localAddress(), child.localAddress());
            child.writeAndFlush(bytes(1)).sync(); // Weft refuses this on any thread but its worker's.
            loops.add(child.eventLoop());
        }
        assertEquals(2, loops.size());
    }

    @Test
    void aChildStaysOnTheAcceptingLoopIfItsOwnIsBlocked() throws Exception {
        Channel server = LOOPS.server()
                .childHandler(recording())
                .bind(Loops.ANY_PORT)
                .sync()
                .channel();
        CountDownLatch connected = new CountDownLatch(1);
        LOOPS.group("children", 2).forEach(loop -> loop.submit(() -> connected.await(1, TimeUnit.MINUTES)));
        try {
            connect(server.localAddress(), client).writeAndFlush(bytes(3));
        } finally {
            connected.countDown();
        }
        Recorder child = children.take();
        child.awaitBytes(3);
        assertSame(server.eventLoop(), child.channel.eventLoop());
    }

    @Test
    void aMaxMessageSizeThatFitsNoGreetingIsNamed() throws Exception {
        ChannelFuture attempt = LOOPS.client("tcp")
                .clone(LOOPS.group("tiny messages", 1, "max-message-size", "4"))
                .handler(client)
                .connect(listen(true).localAddress());
        ConnectException failure = assertThrows(ConnectException.class, attempt::sync);
        assertTrue(failure.getMessage().contains("max-message-size"), failure.getMessage());
    }

    @Test
    void aChildOnSharedMemoryIsOnItsOwnLoopAndKnowsItsClientsAddress() throws Exception {
        assumeTrue(System.getProperty("os.name").equals("Linux"), "shm needs Linux");
        Channel dialled = LOOPS.client("shm")
                .handler(client)
                .connect(listen(true).localAddress())
                .sync()
                .channel();
        WeftSocketChannel child = children.take().channel;
        assertEquals("shm", child.path().orElseThrow().transport());
        assertSame(LOOPS.group("children", 2), child.eventLoop().parent());
        assertEquals(dialled.localAddress(), child.remoteAddress());
    }

    @Test
    void aChildWhoseClientNeverComesIsClosedWithoutBecomingActive() throws Exception {
        Channel server = new ServerBootstrap()
                .group(LOOPS.group("impatient", 1, "handshake-timeout", "1s"), LOOPS.group("children", 2))
                .channel(WeftServerSocketChannel.class)
                .childHandler(recording())
                .bind(Loops.ANY_PORT)
                .sync()
                .channel();
        try (Node node = Weft.open()) {
            node.connect(
                    Addresses.uri(NetUtil.LOCALHOST, ((InetSocketAddress) server.localAddress()).getPort()),
                    new MessageHandler() {
                        @Override
                        public boolean accepts(Peer peer) {
                            return false;
                        }

                        @Override
                        public void onMessage(Connection from, Message message) {}
                    });
            Recorder child = children.take();
            child.channel.closeFuture().sync();
            assertFalse(child.wasActive);
        }
    }

    @Test
    void aChildThatTheServersPipelineClosesFailsItsConnect() throws Exception {
        Channel server = LOOPS.server()
                .handler(new SimpleChannelInboundHandler<Channel>() {
                    @Override
                    protected void channelRead0(ChannelHandlerContext context, Channel child) {
                        child.unsafe().closeForcibly();
                    }
                })
                .childHandler(recording())
                .bind(Loops.ANY_PORT)
                .sync()
                .channel();
        ConnectException failure = assertThrows(ConnectException.class, () -> connect(server.localAddress(), client));
        assertTrue(failure.getMessage().contains("the server did not take the connection"), failure.getMessage());
    }

    @Test
    void eachDirectionShutsDownByItself() throws Exception {
        WeftSocketChannel dialled = connect(listen(true).localAddress(), client);
        Recorder child = children.take();
        dialled.writeAndFlush(bytes(5));
        dialled.shutdownOutput().sync();
        assertSame(ChannelOutputShutdownEvent.INSTANCE, client.events.take());
        assertSame(ChannelInputShutdownEvent.INSTANCE, child.events.take());
        assertEquals(5, child.received.availablePermits());
        assertTrue(dialled.isActive() && dialled.isOutputShutdown() && !dialled.isInputShutdown());
        assertTrue(child.channel.isActive() && child.channel.isInputShutdown() && !child.channel.isOutputShutdown());
        assertInstanceOf(
                ClosedChannelException.class,
                dialled.writeAndFlush(bytes(1)).await().cause());

        child.channel.writeAndFlush(bytes(7));
        child.channel.close();
        dialled.closeFuture().sync();
        assertEquals(7, client.received.availablePermits());
        assertInstanceOf(
                ClosedChannelException.class, dialled.shutdownInput().await().cause());
    }

    @ParameterizedTest
    @CsvSource({"close, 100", "close, 30000", "shutdownOutput, 100", "shutdownOutput, 30000"})
    void completedWritesArriveIfAListenerEndsTheOutputInTheMiddleOfAFlush(String how, int size) throws Exception {
        WeftSocketChannel dialled = connect(listen(true).localAddress(), client);
        Recorder child = children.take();
        dialled.write(bytes(size));
        dialled.write(bytes(size)).addListener(done -> {
            ChannelFuture unused = how.equals("close") ? dialled.close() : dialled.shutdownOutput();
        });
        assertFalse(dialled.writeAndFlush(bytes(size)).await().isSuccess());
        assertSame(ChannelInputShutdownEvent.INSTANCE, child.events.take());
        assertEquals(2 * size, child.received.availablePermits());
    }

    @Test
    void aSmallBatchThatIsSlowToHandleIsReadInTwoTurns() throws Exception {
        BlockingQueue<byte[]> turns = new LinkedBlockingQueue<>();
        ChannelHandler slow = new SimpleChannelInboundHandler<ByteBuf>() {
            private final ByteBuf turn = Unpooled.buffer();

            @Override
            protected void channelRead0(ChannelHandlerContext context, ByteBuf read) {
                turn.writeBytes(read, 0, read.writerIndex());
                read.setZero(0, read.capacity());
            }

            @Override
            public void channelReadComplete(ChannelHandlerContext context) throws InterruptedException {
                Thread.sleep(1);
                turns.add(ByteBufUtil.getBytes(turn));
                turn.clear();
            }
        };
        new Bootstrap()
                .group(LOOPS.group("for one channel", 1))
                .channel(WeftSocketChannel.class)
                .handler(slow)
                .connect(listen(true).localAddress())
                .sync();
        Recorder child = children.take();
        byte[] batch = new byte[6000];
        new Random(1).nextBytes(batch);

        child.channel.writeAndFlush(Unpooled.wrappedBuffer(batch));
        assertArrayEquals(batch, turns.take());
        child.channel.writeAndFlush(Unpooled.wrappedBuffer(batch));
        assertArrayEquals(Arrays.copyOfRange(batch, 0, 3000), turns.take());
        assertArrayEquals(Arrays.copyOfRange(batch, 3000, 6000), turns.take());
    }

    @Test
    void aPeerThatDoesNotReadStopsTheWriterAndLosesNothing() throws Exception {
        int size = 32 << 20;
        WeftSocketChannel dialled = connect(listen(false).localAddress(), client);
        Recorder child = children.take();
        ChannelFuture write = dialled.writeAndFlush(bytes(size));
        assertFalse(write.await(300));
        assertFalse(dialled.isWritable());
        assertEquals(0, child.received.availablePermits());
        child.channel.config().setAutoRead(true);
        write.sync();
        dialled.close();
        assertSame(ChannelInputShutdownEvent.INSTANCE, child.events.take());
        assertEquals(size, child.received.availablePermits());
    }

    @Test
    void withoutAutoCloseAFailedWriteShutsOnlyTheOutput() throws Exception {
        WeftSocketChannel dialled = connect(listen(true).localAddress(), client);
        dialled.config().setAllowHalfClosure(true).setAutoClose(false);
        children.take().channel.close();
        assertSame(ChannelInputShutdownEvent.INSTANCE, client.events.take());
        Throwable failure = dialled.writeAndFlush(bytes(1)).await().cause();
        assertInstanceOf(SocketException.class, failure.getCause());
        dialled.eventLoop().submit(() -> {}).sync();
        assertTrue(dialled.isOpen() && dialled.isOutputShutdown());
    }

    @Test
    void aConnectionThatFailedInTheBacklogIsNoOrderlyEnd() throws Exception {
        Channel server = LOOPS.server()
                .option(ChannelOption.AUTO_READ, false)
                .childOption(ChannelOption.ALLOW_HALF_CLOSURE, true)
                .childHandler(recording())
                .bind(Loops.ANY_PORT)
                .sync()
                .channel();
        WeftSocketChannel dialled = connect(server.localAddress(), client);
        dialled.config().setSoLinger(0);
        dialled.writeAndFlush(bytes(3)).sync();
        dialled.close().sync();
        connect(server.localAddress(), new Recorder()); // By its answer, the server has seen the reset.
        server.read();
        assertInstanceOf(SocketException.class, children.take().events.take());
    }

    @Test
    void aReadThatWasAskedForBeforeConnectingHappens() throws Exception {
        Channel dialled = LOOPS.client("tcp")
                .option(ChannelOption.AUTO_READ, false)
                .handler(client)
                .register()
                .sync()
                .channel();
        dialled.read().connect(listen(true).localAddress()).sync();
        children.take().channel.writeAndFlush(bytes(4));
        client.awaitBytes(4);
    }

    @Test
    void aRefusedConnectNamesTheAddress() throws Exception {
        Channel server = listen(true);
        server.close().sync();
        ChannelFuture attempt = LOOPS.client("tcp").handler(client).connect(server.localAddress());
        ConnectException failure = assertThrows(ConnectException.class, attempt::sync);
        assertTrue(failure.getMessage().contains(":" + ((InetSocketAddress) server.localAddress()).getPort()));
        attempt.channel().closeFuture().sync();
    }

    @ParameterizedTest
    @ValueSource(strings = {"100ms", "1m"})
    void theChannelsTimeOutCountsWhateverWeftsIs(String weftsOwn) throws Exception {
        try (ServerSocket silent = new ServerSocket(0, 50, Loops.ANY_PORT.getAddress())) {
            ChannelFuture attempt = LOOPS.client("tcp")
                    .clone(LOOPS.group(weftsOwn, 1, "connect-timeout", weftsOwn))
                    .option(ChannelOption.CONNECT_TIMEOUT_MILLIS, 600)
                    .handler(client)
                    .connect(silent.getLocalSocketAddress());
            assertTrue(attempt.await(30, TimeUnit.SECONDS));
            assertInstanceOf(ConnectTimeoutException.class, attempt.cause());
            attempt.channel().closeFuture().sync();
        }
    }

    @Test
    void aSilentServerFailsTheConnectAtWeftsTimeOutAndSaysWhy() throws Exception {
        try (ServerSocket silent = new ServerSocket(0, 50, Loops.ANY_PORT.getAddress())) {
            ChannelFuture attempt = LOOPS.client("tcp")
                    .clone(LOOPS.group("500ms", 1, "connect-timeout", "500ms"))
                    .option(ChannelOption.CONNECT_TIMEOUT_MILLIS, 0)
                    .handler(client)
                    .connect(silent.getLocalSocketAddress());
            assertTrue(attempt.await(30, TimeUnit.SECONDS));
            String message = assertInstanceOf(ConnectTimeoutException.class, attempt.cause())
                    .getMessage();
            assertTrue(message.contains("check that the peer is a Weft node"), message);
        }
    }

    @Test
    void aCancelledConnectClosesTheChannel() throws Exception {
        try (ServerSocket silent = new ServerSocket(0, 50, Loops.ANY_PORT.getAddress())) {
            ChannelFuture attempt = LOOPS.client("tcp").handler(client).connect(silent.getLocalSocketAddress());
            try (Socket dialled = silent.accept()) {
                assertTrue(attempt.cancel(true));
                attempt.channel().closeFuture().sync();
                dialled.getInputStream().readAllBytes(); // Ends once the dial is given up.
            }
        }
    }

    @Test
    void aTakenAddressIsABindException() throws Exception {
        SocketAddress taken = listen(true).localAddress();
        assertThrows(
                BindException.class,
                () -> LOOPS.server().childHandler(recording()).bind(taken).sync());
    }

    @Test
    void aWeftServerThatIsNoNettyServerIsNamed() throws Exception {
        try (Node node = Weft.open()) {
            Listener other = node.listen("tcp://127.0.0.1:0", new MessageHandler() {
                @Override
                public void onOpen(Connection connection) {
                    connection.send(new byte[40]);
                }

                @Override
                public void onMessage(Connection from, Message message) {}
            });
            SocketAddress address =
                    new InetSocketAddress(NetUtil.LOCALHOST4, other.uri().getPort());
            ConnectException failure = assertThrows(ConnectException.class, () -> connect(address, client));
            assertTrue(failure.getMessage().contains("no Netty server"), failure.getMessage());
        }
    }

    @Test
    void pathsWithoutIpAddressesGetStandIns() {
        ConnectionPath rdma = new ConnectionPath("ib", "a", "b", "lid 1", "lid 2", "");
        assertEquals(new InetSocketAddress(9), Addresses.of(rdma, "lid 2", 9));
        ConnectionPath tcp = new ConnectionPath("tcp", "a", "b", "", "", "");
        assertEquals(new InetSocketAddress(NetUtil.LOCALHOST6, 70), Addresses.of(tcp, "[::1]:70", 9));
    }

    private Channel listen(boolean autoRead) throws InterruptedException {
        return LOOPS.server()
                .childOption(ChannelOption.AUTO_READ, autoRead)
                .childOption(ChannelOption.ALLOW_HALF_CLOSURE, true)
                .childHandler(recording())
                .bind(Loops.ANY_PORT)
                .sync()
                .channel();
    }

    private ChannelHandler recording() {
        return new ChannelInitializer<>() {
            @Override
            protected void initChannel(Channel child) {
                Recorder recorder = new Recorder();
                child.pipeline().addLast(recorder);
                children.add(recorder);
            }
        };
    }

    private static WeftSocketChannel connect(SocketAddress server, Recorder handler) throws InterruptedException {
        return (WeftSocketChannel)
                LOOPS.client("tcp").handler(handler).connect(server).sync().channel();
    }

    private static ByteBuf bytes(int count) {
        return Unpooled.wrappedBuffer(new byte[count]);
    }

    private static final class Recorder extends SimpleChannelInboundHandler<ByteBuf> {
        final BlockingQueue<Object> events = new LinkedBlockingQueue<>();
        final Semaphore received = new Semaphore(0);
        volatile WeftSocketChannel channel;
        volatile boolean wasActive;

        @Override
        public void channelActive(ChannelHandlerContext context) {
            wasActive = true;
        }

        @Override
        public void handlerAdded(ChannelHandlerContext context) {
            channel = (WeftSocketChannel) context.channel();
        }

        @Override
        protected void channelRead0(ChannelHandlerContext context, ByteBuf bytes) {
            received.release(bytes.readableBytes());
        }

        @Override
        public void userEventTriggered(ChannelHandlerContext context, Object event) {
            events.add(event);
        }

        @Override
        public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
            events.add(cause);
        }

        void awaitBytes(int count) throws InterruptedException {
            assertTrue(received.tryAcquire(count, 1, TimeUnit.MINUTES));
        }
    }
}
