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
import dev.weft.core.loop.NoInline;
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
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The application's face of a session: it checks arguments and threads, and crosses to the worker where needed. */
final class SessionConnection implements Connection {
    private static final long BARRED_CHECK_NANOS = TimeUnit.MILLISECONDS.toNanos(250);
    private static final Consumer<Session> TRANSMIT = NoInline.consumer(Session::transmit);

    private final Session session;
    private final WorkerContext worker;
    private final EventLoop loop;
    private final Sender sender;
    /** Not read through the sender, whose cache line the worker writes for each message. */
    private final SendQueue queue;

    private final SessionStats stats;
    private final CompletableFuture<Void> closed;
    private final DataPlane data;
    private final MessageSizes sizes;
    private final int maxMessageSize;
    private final int maxTrySendSize;
    private final long sendTimeout;
    private @Nullable SendClaim claim;
    private volatile boolean wantsPause;
    private volatile @Nullable Object attachment;

    SessionConnection(
            Session session, WorkerContext worker, DataPlane data, SessionStats stats, CompletableFuture<Void> closed) {
        this.session = session;
        this.worker = worker;
        this.loop = worker.loop();
        this.data = data;
        this.sender = data.sender;
        this.queue = sender.queue();
        this.stats = stats;
        this.closed = closed;
        this.sizes = data.sizes;
        this.maxMessageSize = sizes.largest();
        this.maxTrySendSize = Math.min(maxMessageSize, MAX_TRY_SEND_SIZE);
        this.sendTimeout = worker.limits().sendTimeout();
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
        return offerOnWorker(source, from, size);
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
        if (!sender.hasRoom(size) && !admits(size, false, false)) {
            return null;
        }
        if (claim == null) {
            claim = new SendClaim(loop, sender.buffer(), this::commit);
        }
        claim.open(size);
        return claim;
    }

    private SendResult commit(int size) {
        if (queue.isClosed()) {
            return SendResult.CLOSED;
        }
        session.requestService();
        sender.appendClaimed(size);
        if (sender.needsReview()) {
            review();
        }
        return SendResult.SENT;
    }

    @Override
    public SendResult offer(ByteBuffer message) {
        int size = checked(message.remaining());
        if (loop.isCurrentThread()) {
            return offerOnWorker(message, message.position(), size);
        }
        return resultOf(queue.offer(new PendingSend(loop, size, false), message, message.position(), false));
    }

    @Override
    public SendResult offer(ByteBuffer message, Duration timeout) throws InterruptedException {
        if (loop.callerMustNotWait()) {
            throw new IllegalStateException(
                    "waiting on a worker's thread would stop the worker; offer without a time-out, and use onWritable");
        }
        PendingSend send = new PendingSend(loop, checked(message.remaining()), false);
        return resultOf(queue.offer(send, message, message.position(), false, TimeUnit.NANOSECONDS.convert(timeout)));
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
        PendingSend send = new PendingSend(loop, checked(size), true);
        if (!(loop.isCurrentThread()
                ? sendOnWorker(send, source, from, borrowed)
                : sendThroughQueue(send, source, from, borrowed))) {
            send.fail(session.whyClosed());
        }
        return send;
    }

    private SendResult offerOnWorker(Object source, int from, int size) {
        if (!sender.hasRoom(size) && !admits(size, false, false)) {
            return queue.isClosed() ? SendResult.CLOSED : SendResult.BACK_PRESSURED;
        }
        if (!append(source, from, size, false)) {
            return SendResult.CLOSED;
        }
        if (sender.needsReview()) {
            review();
        }
        return SendResult.SENT;
    }

    private boolean sendOnWorker(PendingSend send, Object source, int from, boolean borrowed) {
        if (!(sender.hasRoom(send.size) || admits(send.size, borrowed, true))
                || !append(source, from, send.size, borrowed)) {
            return false;
        }
        sender.await(send);
        if (sender.needsReview()) {
            review();
        }
        return true;
    }

    private boolean admits(int size, boolean borrowed, boolean mayOverdraw) {
        session.requestService();
        return sender.isBelowEveryLimit(size) || admitsByLimits(size, borrowed, mayOverdraw);
    }

    private boolean admitsByLimits(int size, boolean borrowed, boolean mayOverdraw) {
        long cost = Sender.cost(size, borrowed);
        try {
            if (sender.admits(cost)) {
                return true;
            }
            if (!mayOverdraw || queue.isClosed()) {
                return false;
            }
            if (sender.overdraw(cost)) {
                return true;
            }
            session.onFault(ignoredBackPressure());
        } catch (RuntimeException | Error e) {
            session.onFault(e);
        }
        return false;
    }

    /** A bad source throws, and so fails only this call. */
    private boolean append(Object source, int from, int size, boolean borrowed) {
        try {
            sender.append(source, from, size, borrowed);
            return true;
        } catch (OutOfMemoryError e) {
            session.onFault(e);
            return false;
        }
    }

    private void review() {
        try {
            if (sender.review()) {
                TRANSMIT.accept(session);
            }
        } catch (RuntimeException | Error e) {
            session.onFault(e);
        }
    }

    private boolean sendThroughQueue(PendingSend send, Object source, int from, boolean borrowed) {
        if (!loop.callerMustNotWait()) {
            try {
                SendResult result = sendTimeout == Long.MAX_VALUE
                                && !borrowed
                                && send.size > Records.MAX_INLINE
                                && isLendable(source)
                        ? copyOrLend(send, source, from)
                        : queue.offer(send, source, from, borrowed, sendTimeout);
                if (result == SendResult.BACK_PRESSURED) {
                    failFromAnyThread(new WeftException(
                            ErrorCode.QUEUE_FULL,
                            "send found no room within send-timeout, " + Limits.readable(sendTimeout)
                                    + ", because the peer reads slowly or not at all"));
                }
                return result == SendResult.SENT;
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
        }
        SendResult result = queue.overdraw(send, source, from, borrowed);
        if (result == SendResult.BACK_PRESSURED) {
            failFromAnyThread(ignoredBackPressure());
        }
        return result == SendResult.SENT;
    }

    /** Where stalled peers hold all the memory, it sends from the caller's buffer and waits, as a blocking socket does. */
    private SendResult copyOrLend(PendingSend send, Object source, int from) throws InterruptedException {
        while (!queue.isCopyBarred(send.size)) {
            SendResult result = queue.offer(send, source, from, false, BARRED_CHECK_NANOS);
            if (result != SendResult.BACK_PRESSURED) {
                return result;
            }
        }
        ByteBuffer whole = source instanceof ByteBuffer buffer ? buffer.slice() : ByteBuffer.wrap((byte[]) source);
        SendResult result = queue.offer(send, whole, 0, true, Long.MAX_VALUE);
        if (result == SendResult.SENT) {
            send.exceptionally(failure -> null).join();
        }
        return result;
    }

    private static boolean isLendable(Object source) {
        return source instanceof ByteBuffer || source instanceof byte[];
    }

    private SendResult resultOf(SendResult result) {
        if (result == SendResult.BACK_PRESSURED) {
            queue.noteRefusal();
        }
        return result;
    }

    private WeftException ignoredBackPressure() {
        return new WeftException(
                ErrorCode.QUEUE_FULL,
                "send went on without room until the node held max-buffered-bytes, "
                        + worker.node().memory().limit()
                        + "; on a thread that cannot wait, stop when isWritable is false, or use offer");
    }

    private void failFromAnyThread(WeftException cause) {
        session.announceFault(cause);
        loop.runOrOffer(() -> session.onFault(cause));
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
        session.requestService();
        try {
            return sender.isWritable();
        } catch (RuntimeException | Error e) {
            session.onFault(e);
            return false;
        }
    }

    @Override
    public void flush() {
        if (loop.isCurrentThread()) {
            try {
                sender.admitQueued(false);
                TRANSMIT.accept(session);
            } catch (RuntimeException | Error e) {
                session.onFault(e);
            }
        } else {
            loop.execute(session::requestService);
        }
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
        failFromAnyThread(new WeftException(ErrorCode.ABORTED, PeerText.escape("aborted: " + reason)));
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
