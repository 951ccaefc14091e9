package dev.weft.netty;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.weft.Connection;
import dev.weft.ErrorCode;
import dev.weft.WeftException;
import io.netty.channel.ChannelOutboundBuffer;
import io.netty.channel.DefaultFileRegion;
import io.netty.channel.embedded.EmbeddedChannel;
import java.io.IOException;
import java.lang.reflect.Proxy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FileSenderTest {
    private static final int MIB = 1 << 20;

    /** A connection whose peer has gone fails its sends at once, but ends only when its last messages have been read. */
    @Test
    void aFailedLoanFailsTheWriteBeforeTheConnectionHasEnded(@TempDir Path folder) throws IOException {
        CompletableFuture<Void> loan = new CompletableFuture<>();
        Connection connection = (Connection) Proxy.newProxyInstance(
                getClass().getClassLoader(),
                new Class<?>[] {Connection.class},
                (self, method, arguments) -> switch (method.getName()) {
                    case "isWritable" -> true;
                    case "sendBorrowed" -> loan;
                    default -> new CompletableFuture<Void>();
                });
        AtomicInteger returns = new AtomicInteger();
        FileSender sender = new FileSender(connection, MIB, returns::incrementAndGet);
        Path file = Files.write(folder.resolve("data"), new byte[2 * MIB]);
        DefaultFileRegion region = new DefaultFileRegion(file.toFile(), 0, 2 * MIB);
        EmbeddedChannel channel = new EmbeddedChannel();
        ChannelOutboundBuffer pending = channel.unsafe().outboundBuffer();
        pending.addMessage(region, 0, channel.newPromise());
        pending.addFlush();

        assertFalse(sender.send(region, pending));
        WeftException gone = new WeftException(ErrorCode.PEER_GONE, "the peer is gone");
        loan.completeExceptionally(gone);
        assertEquals(1, returns.get());
        assertSame(
                gone,
                assertThrows(IOException.class, () -> sender.send(region, pending))
                        .getCause());
        channel.close();
        assertEquals(0, region.refCnt());
    }
}
