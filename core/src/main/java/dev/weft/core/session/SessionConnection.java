package dev.weft.core.session;

import dev.weft.Connection;
import dev.weft.ConnectionPath;
import dev.weft.Counters;
import dev.weft.ErrorCode;
import dev.weft.Message;
import dev.weft.Peer;
import dev.weft.SendResult;
import dev.weft.WeftException;
import dev.weft.Worker;
import dev.weft.core.loop.EventLoop;
import dev.weft.core.wire.Terms;
import dev.weft.spi.PeerText;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The application's face of a session: it checks arguments and threads, and crosses to the worker where needed. */
final class SessionConnection implements Connection {
    private final Session session;
    private final WorkerContext worker;
    private final EventLoop loop;
    private final Sender sender;
    private final SendBuffer buffer;
    private final Runnable service;
    private final int maxMessageSize;
    private final int maxTrySendSize;
    private volatile boolean wantsPause;
    private volatile @Nullable Object attachment;

    SessionConnection(Session session, WorkerContext worker, Sender sender, SendBuffer buffer, Terms peer) {
        this.session = session;
        this.worker = worker;
        this.loop = worker.loop();
        this.sender = sender;
        this.buffer = buffer;
        this.service = session::requestService;
        this.maxMessageSize = Math.min(worker.limits().maxMessageSize(), peer.maxMessageSize());
        this.maxTrySendSize = Math.min(maxMessageSize, MAX_TRY_SEND_SIZE);
    }

    @Override
    public SendResult trySend(ByteBuffer message) {
        int size = message.remaining();
        if (!admits(size)) {
            return refusal();
        }
        try {
            buffer.append(message);
        } catch (WeftException e) {
            return outOfMemory(e);
        }
        session.onAppended(size);
        return SendResult.SENT;
    }

    @Override
    public SendResult trySend(byte[] message, int offset, int length) {
        Objects.checkFromIndexSize(offset, length, message.length);
        if (!admits(length)) {
            return refusal();
        }
        try {
            buffer.append(message, offset, length);
        } catch (WeftException e) {
            return outOfMemory(e);
        }
        session.onAppended(length);
        return SendResult.SENT;
    }

    @Override
    public SendResult trySend(Message message) {
        int size = message.size();
        if (!admits(size)) {
            return refusal();
        }
        try {
            buffer.append(message, size);
        } catch (WeftException e) {
            return outOfMemory(e);
        }
        session.onAppended(size);
        return SendResult.SENT;
    }

    private boolean admits(int size) {
        requireWorker("trySend");
        if (size > maxTrySendSize) {
            throw new IllegalArgumentException(
                    size > maxMessageSize
                            ? tooLarge(size)
                            : "trySend takes at most " + MAX_TRY_SEND_SIZE + " bytes, not " + size
                                    + "; use send or sendBorrowed");
        }
        return session.isWritable();
    }

    private SendResult refusal() {
        return sender.queue().isClosed() ? SendResult.CLOSED : SendResult.BACK_PRESSURED;
    }

    private SendResult outOfMemory(WeftException cause) {
        session.fail(cause);
        return SendResult.CLOSED;
    }

    @Override
    public CompletableFuture<Void> send(ByteBuffer message) {
        int size = message.remaining();
        if (size > maxMessageSize) {
            return refuseTooLarge(size);
        }
        if (goesStraightIn(size)) {
            return awaited(trySend(message));
        }
        byte[] copy = new byte[size];
        message.get(message.position(), copy);
        return submit(copy, size);
    }

    @Override
    public CompletableFuture<Void> send(byte[] message) {
        if (message.length > maxMessageSize) {
            return refuseTooLarge(message.length);
        }
        return goesStraightIn(message.length)
                ? awaited(trySend(message, 0, message.length))
                : submit(message.clone(), message.length);
    }

    @Override
    public CompletableFuture<Void> send(Message message) {
        int size = message.size();
        if (size > maxMessageSize) {
            return refuseTooLarge(size);
        }
        return goesStraightIn(size) ? awaited(trySend(message)) : submit(message.toByteArray(), size);
    }

    @Override
    public CompletableFuture<Void> sendBorrowed(ByteBuffer message) {
        int size = message.remaining();
        return size > maxMessageSize ? refuseTooLarge(size) : submit(message.slice(), size);
    }

    /** Returns whether a message can be copied into the send buffer at once, and not to the heap first. */
    private boolean goesStraightIn(int size) {
        return loop.isCurrentThread() && size < Sender.FLUSH_SIZE / 2 && session.isWritable();
    }

    private CompletableFuture<Void> awaited(SendResult result) {
        PendingSend send = new PendingSend(loop, null, 0);
        if (result != SendResult.SENT) {
            return refuse(send, result == SendResult.CLOSED ? SendQueue.Outcome.CLOSED : SendQueue.Outcome.FULL);
        }
        buffer.await(send, buffer.end());
        session.askIfAllIsSent();
        return send;
    }

    private CompletableFuture<Void> submit(Object payload, int size) {
        PendingSend send = new PendingSend(loop, payload, size);
        if (loop.isCurrentThread() && session.isWritable()) {
            session.admit(send);
            return send;
        }
        SendQueue.Outcome outcome = sender.queue()
                .add(send, loop.callerMustNotWait() ? 0 : worker.limits().sendTimeout());
        if (outcome == SendQueue.Outcome.FIRST) {
            loop.runOrOffer(service);
        } else if (outcome != SendQueue.Outcome.QUEUED) {
            return refuse(send, outcome);
        }
        return send;
    }

    private CompletableFuture<Void> refuse(PendingSend send, SendQueue.Outcome outcome) {
        send.payload = null;
        send.completeExceptionally(
                outcome == SendQueue.Outcome.CLOSED
                        ? session.whyClosed()
                        : new WeftException(
                                ErrorCode.QUEUE_FULL,
                                "the send queue to " + session
                                        + " is full, because the peer reads slowly or not at all; the message was not sent"));
        return send;
    }

    private CompletableFuture<Void> refuseTooLarge(int size) {
        return CompletableFuture.failedFuture(new WeftException(ErrorCode.MESSAGE_TOO_LARGE, tooLarge(size)));
    }

    private String tooLarge(int size) {
        return "a message of " + size + " bytes exceeds "
                + (maxMessageSize < worker.limits().maxMessageSize() ? "the peer's " : "") + "max-message-size, "
                + maxMessageSize;
    }

    @Override
    public boolean isWritable() {
        requireWorker("isWritable");
        return session.isWritable();
    }

    @Override
    public void flush() {
        if (loop.isCurrentThread()) {
            session.admitQueued();
            session.transmitData();
        } else {
            loop.execute(service);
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
        sender.queue().close();
        loop.runOrOffer(service);
    }

    @Override
    public CompletableFuture<Void> close() {
        sender.queue().close();
        loop.runOrOffer(session::close);
        return closed();
    }

    @Override
    public void abort(String reason) {
        String cause = PeerText.escape("aborted: " + reason);
        loop.runOrOffer(() -> session.fail(ErrorCode.ABORTED, cause, null));
        // After the task, so that the worker never takes the closed queue for an orderly end.
        if (!loop.isCurrentThread()) {
            session.refuseOrderlyEnd();
            sender.queue().close();
        }
    }

    @Override
    public CompletableFuture<Void> closed() {
        return session.closed;
    }

    @Override
    public ConnectionPath path() {
        return session.stats.path();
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
        return session.stats.counters;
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

    private void requireWorker(String method) {
        if (!loop.isCurrentThread()) {
            throw new IllegalStateException(method + " is for the worker's thread; use send, or worker().execute");
        }
    }
}
