package dev.weft.netty;

import dev.weft.Connection;
import dev.weft.Part;
import dev.weft.WeftException;
import io.netty.channel.ChannelOutboundBuffer;
import io.netty.channel.DefaultFileRegion;
import io.netty.channel.FileRegion;
import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.channels.FileChannel;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Sends a channel's file regions by lending their files to the connection. The application may close or change a file once
 * its write has completed, so that waits until the peer holds what was lent. The channel's loop only.
 */
final class FileSender {
    /** A region's end is copied. It keeps the link busy during that wait, and lets a small region complete at once. */
    private static final int COPIED_BYTES = 1 << 20;

    /** A region shows its file to nobody, and {@code transferTo} reads 8 KiB at a time. Epoll takes the same two fields. */
    private record Fields(VarHandle file, VarHandle transferred) {}

    private static final @Nullable Fields FIELDS = findFields();

    private final Connection connection;
    private final Runnable onReturned;
    private final int messageBytes;
    private int loans;
    private boolean isWaiting;
    /** Why a loan failed. The connection may report its own end much later. */
    private @Nullable Throwable loanFailure;

    /** {@code onReturned} runs when a {@link #send} that waited for its loans can go on. */
    FileSender(Connection connection, int messageBytes, Runnable onReturned) {
        this.connection = connection;
        this.messageBytes = messageBytes;
        this.onReturned = onReturned;
    }

    private static @Nullable Fields findFields() {
        try {
            MethodHandles.Lookup lookup =
                    MethodHandles.privateLookupIn(DefaultFileRegion.class, MethodHandles.lookup());
            return new Fields(
                    lookup.findVarHandle(DefaultFileRegion.class, "file", FileChannel.class),
                    lookup.findVarHandle(DefaultFileRegion.class, "transferred", long.class));
        } catch (ReflectiveOperationException e) {
            LoggerFactory.getLogger(FileSender.class)
                    .info(
                            "File regions are copied, which is slower: {}. On the module path, add"
                                    + " --add-opens io.netty.transport/io.netty.channel=dev.weft.netty",
                            e.getMessage());
            return null;
        }
    }

    /** A subclass may have a {@code transferTo} of its own, which NIO would call. */
    static boolean canSend(FileRegion region) {
        return FIELDS != null && region.getClass() == DefaultFileRegion.class;
    }

    /** Returns whether a region waits only for its loans, so that room on the connection does not help. */
    boolean isWaiting() {
        return isWaiting;
    }

    /** Sends what the connection takes of the first pending write, and returns whether that write is complete. */
    boolean send(DefaultFileRegion region, ChannelOutboundBuffer pending) throws IOException {
        Fields fields = Objects.requireNonNull(FIELDS);
        while (region.transferred() < region.count()) {
            checkLoans();
            if (connection.closed().isDone()) {
                throw Outbox.brokenPipe(connection);
            }
            if (!connection.isWritable()) {
                return false;
            }
            region.open();
            int size = sendNext(region, (FileChannel) fields.file().get(region));
            fields.transferred().set(region, region.transferred() + size);
            pending.progress(size);
            if (pending.isEmpty()) {
                return true; // A listener has closed the channel.
            }
        }
        checkLoans();
        isWaiting = loans > 0;
        if (!isWaiting && Outbox.failureOf(connection) != null) {
            throw Outbox.brokenPipe(connection);
        }
        return !isWaiting;
    }

    private void checkLoans() throws IOException {
        // The file is the application's again only when the last loan is back.
        if (loanFailure != null && loans == 0) {
            throw Outbox.reset(loanFailure);
        }
    }

    private int sendNext(DefaultFileRegion region, FileChannel file) throws IOException {
        long left = region.count() - region.transferred();
        long position = region.position() + region.transferred();
        int size = (int) Math.min(left, messageBytes);
        try {
            CompletableFuture<Void> sent = left > COPIED_BYTES
                    ? lend(region, file, position, size)
                    : connection.send(Part.of(file, position, size));
            if (sent.isCompletedExceptionally()) {
                throw Outbox.brokenPipe(connection);
            }
            return size;
        } catch (WeftException unreadable) {
            throw new IOException(unreadable.getMessage(), unreadable);
        }
    }

    private CompletableFuture<Void> lend(DefaultFileRegion region, FileChannel file, long position, int size)
            throws IOException {
        if (region.transferred() == 0 && file.size() - position < region.count()) {
            // Found later, it would fail the connection, and earlier writes with it.
            throw new IOException("the file has " + file.size() + " bytes, too few for a region of " + region.count()
                    + " at " + position);
        }
        CompletableFuture<Void> loan = connection.sendBorrowed(file, position, size);
        region.retain(); // Its last release closes the file.
        loans++;
        loan.whenComplete((held, failure) -> {
            if (loanFailure == null) {
                loanFailure = failure;
            }
            region.release();
            if (--loans == 0 && isWaiting) {
                isWaiting = false;
                onReturned.run();
            }
        });
        return loan;
    }
}
