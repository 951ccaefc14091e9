package dev.weft.netty;

import static dev.weft.netty.WeftServerSocketChannel.ACCEPT_PLAIN_CLIENTS;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.Weft;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.FixedRecvByteBufAllocator;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.netty.util.NetUtil;
import java.io.IOException;
import java.net.BindException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import javax.net.ssl.SSLContext;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A server whose port takes plain sockets beside Weft's channels. */
class PlainClientsTest {
    @RegisterExtension
    static final Loops LOOPS = new Loops();

    private final BlockingQueue<Channel> children = new LinkedBlockingQueue<>();
    private String greeting = "";

    @Test
    void bothKindsOfClientShareThePortAndTheChildrensLoops() throws Exception {
        Channel server = bind(server());
        try (Socket plain = connect(server)) {
            assertEchoes(plain, "GET / HTTP/1.1\r\n\r\n");
            Channel child = assertInstanceOf(NioSocketChannel.class, children.take());
            assertSame(server, child.parent());
            assertSame(LOOPS.group("children", 2), child.eventLoop().parent());
            assertEquals(plain.getLocalSocketAddress(), child.remoteAddress());

            dial((InetSocketAddress) server.localAddress()).sync();
            assertInstanceOf(WeftSocketChannel.class, children.take());
            server.close().sync();
            assertEchoes(plain, "a child outlives its server");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"x", "WEF", "WEFT is a word"})
    void firstBytesArriveHoweverFewOrLikeWeftsTheyAre(String first) throws Exception {
        // On the accepting loop itself, and a byte at a time.
        ServerBootstrap server = server(new ServerBootstrap().group(LOOPS.group("boss", 1)))
                .channel(WeftServerSocketChannel.class)
                .childOption(ChannelOption.RECVBUF_ALLOCATOR, new FixedRecvByteBufAllocator(1));
        try (Socket plain = connect(bind(server))) {
            assertEchoes(plain, first);
            assertEchoes(plain, "more");
        }
    }

    @Test
    void aServerThatSpeaksFirstGreetsASilentClient() throws Exception {
        greeting = "220 ready";
        try (Socket plain = connect(bind(server()))) {
            assertEquals(greeting, read(plain, greeting.length()));
            assertEchoes(plain, "HELO");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "WE", "a request"})
    void aClientThatEndsItsOutputStillGetsTheAnswer(String request) throws Exception {
        greeting = "hello ";
        try (Socket plain = connect(bind(server().childOption(ChannelOption.ALLOW_HALF_CLOSURE, true)))) {
            write(plain, request);
            plain.shutdownOutput();
            assertEquals(greeting + request, read(plain, Integer.MAX_VALUE));
        }
    }

    @Test
    void probesThatConnectAndLeaveDoNoHarm() throws Exception {
        Channel server = bind(server());
        connect(server).close();
        children.take().closeFuture().sync();
        try (Socket resetting = connect(server)) {
            resetting.setSoLinger(true, 0);
        }
        try (Socket plain = connect(server)) {
            assertEchoes(plain, "still there");
        }
    }

    @Test
    void aChildReadsNothingUntilAskedAndIsUnwritableWhileItsClientDoesNotRead() throws Exception {
        try (Socket plain = connect(bind(server().childOption(ChannelOption.AUTO_READ, false)))) {
            write(plain, "ab");
            Channel child = children.take();
            int size = 32 << 20;
            ChannelFuture written =
                    child.writeAndFlush(Unpooled.directBuffer(size).writeZero(size));
            child.eventLoop().submit(() -> {}).sync();
            assertFalse(child.isWritable());

            assertEquals("\0", read(plain, 1));
            plain.getInputStream().skipNBytes(size - 1);
            written.sync();
            child.read();
            assertEquals("ab", read(plain, 2));
        }
    }

    @Test
    void aServerThatDoesNotAcceptHoldsOnlyItsBacklog() throws Exception {
        Channel server = bind(server().option(ChannelOption.AUTO_READ, false).option(ChannelOption.SO_BACKLOG, 1));
        try (Socket waiting = connect(server)) {
            write(waiting, "first");
            try (Socket surplus = connect(server)) {
                assertEquals(-1, surplus.getInputStream().read());
            }
            assertNull(children.poll());
            server.read();
            assertEquals("first", read(waiting, 5));
        }
    }

    @Test
    void closingTheServerEndsClientsThatItHasNotAccepted() throws Exception {
        Channel server = bind(server().option(ChannelOption.AUTO_READ, false));
        try (Socket queued = connect(server);
                Socket silent = connect(server)) {
            write(queued, "x");
            // Its answer shows that the kernel's queue has been taken.
            dial((InetSocketAddress) server.localAddress()).sync();
            try (Socket undecided = connect(server)) {
                write(undecided, "WE");
                server.close().sync();
                assertEquals(-1, queued.getInputStream().read());
                assertEquals(-1, silent.getInputStream().read());
                assertEnds(undecided);
            }
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "220 ready"})
    void aWeftClientWhoseFirstBytesAreLateDialsAgain(String serversGreeting) throws Exception {
        greeting = serversGreeting;
        Channel server = bind(server());
        try (ServerSocket relay = new ServerSocket(0, 1, NetUtil.LOCALHOST)) {
            ChannelFuture dialled = dial((InetSocketAddress) relay.getLocalSocketAddress());
            try (Socket late = relay.accept();
                    Socket onward = connect(server)) {
                Channel mistaken = assertInstanceOf(NioSocketChannel.class, children.take());
                onward.getOutputStream().write(late.getInputStream().readNBytes(8));
                mistaken.closeFuture().sync();
                assertEquals(greeting, read(onward, Integer.MAX_VALUE), "the handler must not get Weft's bytes");
                write(late, greeting);
            }
            try (Socket prompt = relay.accept();
                    Socket onward = connect(server)) {
                forward(prompt, onward);
                forward(onward, prompt);
                dialled.sync();
                assertInstanceOf(WeftSocketChannel.class, children.take());
                dialled.channel().close().sync();
            }
        }
    }

    @Test
    void withoutTheOptionAPlainClientIsDropped() throws Exception {
        Channel server = bind(server().option(ACCEPT_PLAIN_CLIENTS, null));
        assertThrows(IllegalStateException.class, () -> server.config().setOption(ACCEPT_PLAIN_CLIENTS, true));
        try (Socket plain = connect(server)) {
            write(plain, "GET / HTTP/1.1\r\n\r\n");
            assertEnds(plain);
            assertNull(children.poll());
        }
    }

    @Test
    void theOptionIsRefusedWhenWeftsTlsIsOn() throws Exception {
        SSLContext tls = SSLContext.getDefault();
        EventLoopGroup secured = new MultiThreadIoEventLoopGroup(
                1, WeftIoHandler.newFactory(() -> Weft.builder().sslContext(tls)));
        try {
            ServerBootstrap server =
                    server(new ServerBootstrap().group(secured)).channel(WeftServerSocketChannel.class);
            BindException refusal = assertThrows(BindException.class, () -> bind(server));
            assertTrue(refusal.getMessage().contains("TLS is on"), refusal.getMessage());
        } finally {
            secured.shutdownGracefully(0, 10, TimeUnit.SECONDS).sync();
        }
    }

    private ServerBootstrap server() {
        return server(LOOPS.server());
    }

    private ServerBootstrap server(ServerBootstrap bootstrap) {
        return bootstrap.option(ACCEPT_PLAIN_CLIENTS, true).childHandler(new Echo());
    }

    private static Channel bind(ServerBootstrap server) throws InterruptedException {
        return server.bind(Loops.ANY_PORT).sync().channel();
    }

    private static ChannelFuture dial(InetSocketAddress server) {
        return LOOPS.client("tcp").handler(new Loops.Idle()).connect(server);
    }

    private static Socket connect(Channel server) throws IOException {
        Socket socket = new Socket();
        socket.setSoTimeout(60_000);
        socket.connect(server.localAddress());
        return socket;
    }

    private static void forward(Socket from, Socket to) {
        CompletableFuture.supplyAsync(
                () -> {
                    try {
                        return from.getInputStream().transferTo(to.getOutputStream());
                    } catch (IOException closedByTheTest) {
                        return 0L;
                    }
                },
                task -> new Thread(task).start());
    }

    private static void assertEchoes(Socket socket, String text) throws IOException {
        write(socket, text);
        assertEquals(text, read(socket, text.length()));
    }

    /** Closing a socket with unread bytes resets it. */
    private static void assertEnds(Socket socket) throws IOException {
        try {
            assertEquals(-1, socket.getInputStream().read());
        } catch (java.net.SocketException reset) {
            assertEquals("Connection reset", reset.getMessage());
        }
    }

    private static void write(Socket socket, String text) throws IOException {
        socket.getOutputStream().write(text.getBytes(ISO_8859_1));
    }

    private static String read(Socket socket, int count) throws IOException {
        return new String(socket.getInputStream().readNBytes(count), ISO_8859_1);
    }

    private final class Echo extends ChannelInboundHandlerAdapter {
        @Override
        public boolean isSharable() {
            return true;
        }

        @Override
        public void channelActive(ChannelHandlerContext context) {
            context.writeAndFlush(Unpooled.copiedBuffer(greeting, ISO_8859_1));
            children.add(context.channel());
        }

        @Override
        public void channelRead(ChannelHandlerContext context, Object bytes) {
            context.writeAndFlush((ByteBuf) bytes);
        }

        @Override
        public void userEventTriggered(ChannelHandlerContext context, Object event) {
            if (event instanceof ChannelInputShutdownEvent) {
                context.writeAndFlush(Unpooled.EMPTY_BUFFER).addListener(ChannelFutureListener.CLOSE);
            }
        }
    }
}
