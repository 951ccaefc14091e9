package dev.weft.netty;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.PooledByteBufAllocator;
import io.netty.buffer.Unpooled;
import io.netty.channel.AdaptiveRecvByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOption;
import io.netty.channel.DefaultFileRegion;
import io.netty.channel.FileRegion;
import io.netty.channel.SimpleChannelInboundHandler;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Random;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Large writes and reads, for which buffers are lent to Weft rather than copied. */
@EnabledOnOs(OS.LINUX)
class BulkTransferTest {
    @RegisterExtension
    static final Loops LOOPS = new Loops();

    /** It has no caches, so that it counts exactly the buffers in use. */
    private final PooledByteBufAllocator pool = new PooledByteBufAllocator(true, 1, 1, 8192, 9, 0, 0, false);

    private final Collector echoes = new Collector();
    private Channel server;
    private Channel client;

    @AfterEach
    void everyBufferComesBack() throws InterruptedException {
        client.close().sync();
        server.close().sync();
        long deadline = System.nanoTime() + TimeUnit.MINUTES.toNanos(1);
        while (pool.pinnedDirectMemory() > 0 && System.nanoTime() - deadline < 0) {
            Thread.sleep(10);
        }
        assertEquals(0, pool.pinnedDirectMemory());
    }

    @ParameterizedTest
    @ValueSource(strings = {"tcp", "shm"})
    void writesOfEveryKindAndSizeComeBackInOrder(String transport) throws Exception {
        connect(transport);
        Random random = new Random(1);
        byte[] sent = randomBytes(24 << 20);
        for (int at = 0, size; at < sent.length; at += size) {
            size = Math.min(sent.length - at, random.nextInt(1 << random.nextInt(22)));
            ByteBuf own = pool.directBuffer(size).writeBytes(sent, at, size);
            client.write(
                    switch (random.nextInt(4)) {
                        case 0 -> own.slice();
                        case 1 -> Unpooled.wrappedBuffer(own.readRetainedSlice(size / 2), own);
                        default -> own;
                    });
            if (random.nextInt(8) == 0) {
                client.flush();
            }
        }
        client.flush();
        assertArrayEquals(sent, echoes.await(sent.length));
    }

    @ParameterizedTest
    @ValueSource(strings = {"retained", "slice", "composite", "wrapped"})
    void memoryThatTheWriterKeepsMayChangeOnceTheWriteHasCompleted(String how) throws Exception {
        connect("shm"); // Its ring is too small to take the write at once.
        byte[] sent = randomBytes(2 << 20);
        ByteBuf kept = pool.directBuffer(sent.length).writeBytes(sent);
        ByteBuffer memory = kept.nioBuffer();
        ByteBuf write = switch (how) {
            case "retained" -> kept.retain();
            case "slice" -> kept.retainedSlice();
            case "composite" -> pool.compositeDirectBuffer().addComponent(true, kept.retain());
            default -> Unpooled.wrappedBuffer(memory);
        };
        client.eventLoop()
                .submit(() -> client.writeAndFlush(write).addListener(done -> {
                    memory.put(0, new byte[sent.length]);
                    kept.release();
                }))
                .sync();
        assertArrayEquals(sent, echoes.await(sent.length));
    }

    @ParameterizedTest
    @ValueSource(ints = {32_768, 131_072})
    void anAllocatorOfTheApplicationsChoiceSizesEveryRead(int largest) throws Exception {
        connect("tcp");
        client.config().setRecvByteBufAllocator(new AdaptiveRecvByteBufAllocator(64, 2048, largest));
        byte[] sent = randomBytes(8 << 20);
        client.writeAndFlush(Unpooled.wrappedBuffer(sent));
        assertArrayEquals(sent, echoes.await(sent.length));
        assertEquals(largest, echoes.largestRead);
    }

    @ParameterizedTest
    @CsvSource({"300000, 3, false", "10000, 40, false", "300000, 3, true", "5000000, 3, true"})
    void oneBufferThatIsWrittenAgainAndAgainArrivesWholeEachTime(int size, int times, boolean direct) throws Exception {
        connect("tcp");
        byte[] page = randomBytes(size);
        ByteBuf shared = direct ? pool.directBuffer(size).writeBytes(page) : Unpooled.wrappedBuffer(page);
        ByteArrayOutputStream expected = new ByteArrayOutputStream();
        for (int i = 0; i < times; i++) {
            client.write(shared.retain());
            expected.write(page);
        }
        shared.release();
        client.flush();
        assertArrayEquals(expected.toByteArray(), echoes.await(expected.size()));
    }

    @Test
    void twoLoopsMayWriteOneBufferAtOnce() throws Exception {
        connect("tcp");
        Collector otherEchoes = new Collector();
        Channel other = LOOPS.client("shm")
                .handler(otherEchoes)
                .connect(server.localAddress())
                .sync()
                .channel();
        byte[] page = randomBytes(40_000);
        ByteBuf shared = Unpooled.wrappedBuffer(page);
        ByteArrayOutputStream expected = new ByteArrayOutputStream();
        for (int i = 0; i < 500; i++) {
            client.writeAndFlush(shared.retain());
            other.writeAndFlush(shared.retain());
            expected.write(page);
        }
        assertArrayEquals(expected.toByteArray(), echoes.await(expected.size()));
        assertArrayEquals(expected.toByteArray(), otherEchoes.await(expected.size()));
        other.close().sync();
    }

    @ParameterizedTest
    @ValueSource(ints = {0, -1})
    void closingInTheMiddleOfAStreamFreesWhatWasLent(int linger) throws Exception {
        connect("tcp");
        client.config().setOption(ChannelOption.SO_LINGER, linger);
        client.writeAndFlush(Unpooled.wrappedBuffer(new byte[48 << 20]));
        echoes.await(4 << 20);
        client.close().sync();
    }

    @ParameterizedTest
    @CsvSource({"tcp, 9000000", "shm, 9000000", "tcp, 70000", "tcp, 0"})
    void aFileMayBeEmptiedAndClosedOnceItsRegionIsWritten(String transport, int size, @TempDir Path folder)
            throws Exception {
        connect(transport);
        byte[] sent = randomBytes(size + 10);
        FileChannel file = FileChannel.open(Files.write(folder.resolve("file"), sent), READ, WRITE);
        FileRegion region = new DefaultFileRegion(file, 3, size).retain();
        client.write(Unpooled.wrappedBuffer(sent, 0, 3));
        client.write(region).addListener(done -> file.truncate(0).close());
        client.writeAndFlush(Unpooled.wrappedBuffer(sent, size + 3, 7));

        assertArrayEquals(sent, echoes.await(sent.length));
        assertEquals(size, region.transferred());
        assertTrue(region.release(), "the channel has kept the region");
    }

    @ParameterizedTest
    @ValueSource(ints = {100, 3_000_000})
    void aRegionPastTheEndOfItsFileFailsItsWrite(int size, @TempDir Path folder) throws Exception {
        connect("tcp");
        Path file = Files.write(folder.resolve("file"), new byte[size]);
        ChannelFuture write = client.writeAndFlush(new DefaultFileRegion(file.toFile(), 1, size));
        IOException failure = assertThrows(IOException.class, write::sync);
        assertTrue(failure.getMessage().contains("the file"), failure.getMessage());
    }

    @ParameterizedTest
    @ValueSource(ints = {0, -1})
    void closingInTheMiddleOfARegionFailsItsWriteAndClosesItsFile(int linger, @TempDir Path folder) throws Exception {
        connect("tcp");
        client.config().setOption(ChannelOption.SO_LINGER, linger);
        FileChannel file = FileChannel.open(folder.resolve("sparse"), CREATE, READ, WRITE);
        file.write(ByteBuffer.allocate(1), 1L << 33);
        ChannelFuture write = client.writeAndFlush(new DefaultFileRegion(file, 0, file.size()));
        echoes.await(1);
        client.close().sync();

        assertThrows(ClosedChannelException.class, write::sync);
        for (long start = System.nanoTime(); file.isOpen(); Thread.sleep(10)) {
            assertTrue(System.nanoTime() - start < TimeUnit.MINUTES.toNanos(1), "the file is still open");
        }
    }

    private void connect(String transport) throws InterruptedException {
        server = LOOPS.server()
                .childOption(ChannelOption.ALLOCATOR, pool)
                .childHandler(new Echo())
                .bind(Loops.ANY_PORT)
                .sync()
                .channel();
        client = LOOPS.client(transport)
                .option(ChannelOption.ALLOCATOR, pool)
                .handler(echoes)
                .connect(server.localAddress())
                .sync()
                .channel();
    }

    private static byte[] randomBytes(int count) {
        byte[] bytes = new byte[count];
        new Random(count).nextBytes(bytes);
        return bytes;
    }

    @ChannelHandler.Sharable
    private static final class Echo extends ChannelInboundHandlerAdapter {
        @Override
        public void channelRead(ChannelHandlerContext context, Object bytes) {
            context.writeAndFlush(bytes);
        }

        @Override
        public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
            context.close();
        }
    }

    private static final class Collector extends SimpleChannelInboundHandler<ByteBuf> {
        private final ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        private final Semaphore count = new Semaphore(0);
        volatile int largestRead;

        @Override
        protected void channelRead0(ChannelHandlerContext context, ByteBuf read) throws IOException {
            int size = read.readableBytes();
            largestRead = Math.max(largestRead, size);
            read.readBytes(bytes, size);
            count.release(size);
        }

        byte[] await(int size) throws InterruptedException {
            assertTrue(count.tryAcquire(size, 1, TimeUnit.MINUTES), () -> "only " + bytes.size() + " bytes came");
            return bytes.toByteArray();
        }
    }
}
