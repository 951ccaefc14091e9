package dev.weft.core.session;

import dev.weft.Access;
import dev.weft.Block;
import dev.weft.Claim;
import dev.weft.Connection;
import dev.weft.ConnectionPath;
import dev.weft.Counters;
import dev.weft.ErrorCode;
import dev.weft.LaneUse;
import dev.weft.Message;
import dev.weft.Part;
import dev.weft.Payload;
import dev.weft.Peer;
import dev.weft.Region;
import dev.weft.SendResult;
import dev.weft.WeftException;
import dev.weft.Worker;
import dev.weft.core.loop.EventLoop;
import dev.weft.core.wire.Records;
import dev.weft.spi.PeerText;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The application's face of a session: it checks arguments and threads, and crosses to the worker where needed. */
final class SessionConnection implements Connection {
    private final Session session;
    private final WorkerContext worker;
    private final EventLoop loop;
    private final Submitter submitter;
    private final SendQueue queue;

    private final SessionStats stats;
    private final CompletableFuture<Void> closed;
    private final DataPlane data;
    private final MessageSizes sizes;
    private final int maxMessageSize;
    private final int maxTrySendSize;
    private volatile boolean wantsPause;
    private volatile @Nullable Object attachment;

    SessionConnection(
            Session session,
            WorkerContext worker,
            DataPlane data,
            Submitter submitter,
            SessionStats stats,
            CompletableFuture<Void> closed) {
        this.session = session;
        this.worker = worker;
        this.loop = worker.loop();
        this.data = data;
        this.submitter = submitter;
        this.queue = data.sender.queue();
        this.stats = stats;
        this.closed = closed;
        this.sizes = data.sizes;
        this.maxMessageSize = sizes.largest();
        this.maxTrySendSize = Math.min(maxMessageSize, MAX_TRY_SEND_SIZE);
    }

    @Override
    public SendResult trySend(ByteBuffer message) {
        return trySend(message, message.position(), message.remaining());
    }

    @Override
    public SendResult trySend(byte[] message, int offset, int length) {
        Objects.checkFromIndexSize(offset, length, message.length);
        return trySend((Object) message, offset, length);
    }

    @Override
    public SendResult trySend(Message message) {
        return trySend(message, 0, message.size());
    }

    private SendResult trySend(Object source, int from, int size) {
        requireWorker("trySend");
        if (size > maxTrySendSize) {
            throw new IllegalArgumentException(
                    size > maxMessageSize
                            ? sizes.tooLarge(size)
                            : "trySend takes at most " + MAX_TRY_SEND_SIZE + " bytes, not " + size
                                    + "; use offer, send or sendBorrowed");
        }
        return submitter.offerOnWorker(source, from, size);
    }

    @Override
    public @Nullable Claim tryClaim(int size) {
        requireWorker("tryClaim");
        if (size < 0 || size > Math.min(maxMessageSize, MAX_CLAIM_SIZE)) {
            throw new IllegalArgumentException(
                    size > maxMessageSize
                            ? sizes.tooLarge(size)
                            : "tryClaim takes 0 to " + MAX_CLAIM_SIZE + " bytes, not " + size);
        }
        return submitter.tryClaim(size);
    }

    @Override
    public SendResult offer(ByteBuffer message) {
        return submitter.offer(message, checked(message.remaining()));
    }

    @Override
    public SendResult offer(ByteBuffer message, Duration timeout) throws InterruptedException {
        if (loop.callerMustNotWait()) {
            throw new IllegalStateException(
                    "waiting on a worker's thread would stop the worker; offer without a time-out, and use onWritable");
        }
        return submitter.offer(message, checked(message.remaining()), TimeUnit.NANOSECONDS.convert(timeout));
    }

    @Override
    public CompletableFuture<Void> send(ByteBuffer message) {
        return send(message, message.position(), message.remaining(), false);
    }

    @Override
    public CompletableFuture<Void> send(byte[] message) {
        return send(message, 0, message.length, false);
    }

    @Override
    public CompletableFuture<Void> send(Message message) {
        return send(message, 0, message.size(), false);
    }

    @Override
    public CompletableFuture<Void> send(Part... parts) {
        Gathered whole = new Gathered(List.of(parts));
        return send(whole, 0, checked(whole.size), false);
    }

    @Override
    public CompletableFuture<Void> sendBorrowed(ByteBuffer message) {
        return send(message.slice(), 0, message.remaining(), true);
    }

    @Override
    public CompletableFuture<Void> sendBorrowed(FileChannel file, long position, int size) {
        Part range = Part.of(Objects.requireNonNull(file, "file"), position, size);
        return size > Records.MAX_INLINE ? send(range, 0, size, true) : send(range);
    }

    private CompletableFuture<Void> send(Object source, int from, int size, boolean borrowed) {
        return submitter.send(source, from, checked(size), borrowed);
    }

    @Override
    public CompletableFuture<Payload> call(ByteBuffer request, Duration timeout) {
        return call(request, request.position(), request.remaining(), timeout);
    }

    @Override
    public CompletableFuture<Payload> call(byte[] request, Duration timeout) {
        return call(request, 0, request.length, timeout);
    }

    @Override
    public CompletableFuture<Payload> call(Message request, Duration timeout) {
        return call(request, 0, request.size(), timeout);
    }

    @Override
    public CompletableFuture<Payload> call(List<Part> request, Duration timeout) {
        Gathered whole = new Gathered(List.copyOf(request));
        return call(whole, 0, whole.size, timeout);
    }

    private CompletableFuture<Payload> call(Object source, int from, long size, Duration timeout) {
        return data.operations().requester.call(source, from, checked(size), timeout);
    }

    @Override
    public Region share(ByteBuffer memory, Access access) {
        return data.operations().regions.share(memory, access);
    }

    @Override
    public Region share(Block block, long offset, long size, Access access) {
        return data.operations().regions.share(block, offset, size, access);
    }

    @Override
    public Region share(FileChannel file, long position, long size, Access access) throws IOException {
        return data.operations().regions.share(file, position, size, access);
    }

    @Override
    public CompletableFuture<Void> get(long key, long offset, ByteBuffer into) {
        return data.operations().requester.get(key, offset, into);
    }

    @Override
    public CompletableFuture<Void> put(long key, long offset, ByteBuffer from) {
        return data.operations().requester.put(key, offset, from);
    }

    @Override
    public CompletableFuture<Long> fetchAdd(long key, long offset, long delta) {
        return data.operations().requester.fetchAdd(key, offset, delta);
    }

    @Override
    public CompletableFuture<Boolean> compareAndSet(long key, long offset, long expected, long value) {
        return data.operations().requester.compareAndSet(key, offset, expected, value);
    }

    @Override
    public boolean isWritable() {
        requireWorker("isWritable");
        return submitter.isWritable();
    }

    @Override
    public void flush() {
        submitter.flush();
    }

    @Override
    public void pause() {
        setPaused(true);
    }

    @Override
    public void resume() {
        setPaused(false);
    }

    private void setPaused(boolean paused) {
        // The task applies the latest wish, so that it cannot undo a later call on the worker's thread.
        wantsPause = paused;
        if (loop.isCurrentThread()) {
            session.setPaused(paused);
        } else {
            loop.execute(() -> session.setPaused(wantsPause));
        }
    }

    @Override
    public void shutdownOutput() {
        queue.close();
        loop.runOrOffer(session::requestService);
    }

    @Override
    public CompletableFuture<Void> close() {
        queue.close();
        loop.runOrOffer(session::close);
        return closed();
    }

    @Override
    public void abort(String reason) {
        submitter.failFromAnyThread(new WeftException(ErrorCode.ABORTED, PeerText.escape("aborted: " + reason)));
    }

    @Override
    public CompletableFuture<Void> closed() {
        return closed;
    }

    @Override
    public ConnectionPath path() {
        return stats.path();
    }

    @Override
    public List<LaneUse> lanes() {
        return stats.lanes();
    }

    @Override
    public Peer peer() {
        return session.peer();
    }

    @Override
    public int maxMessageSize() {
        return maxMessageSize;
    }

    @Override
    public Worker worker() {
        return worker.api();
    }

    @Override
    public Counters counters() {
        return stats.counters;
    }

    @Override
    public void attach(@Nullable Object attachment) {
        this.attachment = attachment;
    }

    @Override
    public @Nullable Object attachment() {
        return attachment;
    }

    @Override
    public String toString() {
        return "connection to " + session;
    }

    /** Reads only this object unless it throws, since the worker writes near the others. */
    private int checked(long size) {
        return size <= maxMessageSize ? (int) size : sizes.checked(size);
    }

    private void requireWorker(String method) {
        if (!loop.isCurrentThread()) {
            throw new IllegalStateException(method + " is for the worker's thread; use offer, or worker().execute");
        }
    }
}
