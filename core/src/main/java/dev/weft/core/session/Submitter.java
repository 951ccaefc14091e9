package dev.weft.core.session;

import dev.weft.Claim;
import dev.weft.ErrorCode;
import dev.weft.SendResult;
import dev.weft.WeftException;
import dev.weft.core.loop.EventLoop;
import dev.weft.core.loop.NoInline;
import dev.weft.core.wire.Records;
import java.nio.ByteBuffer;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Takes the application's checked messages to the {@link Sender}: directly on the worker's thread, and through the {@link
 * SendQueue} on any other. It decides whether a message without room waits, is refused or overdraws.
 */
final class Submitter {
    private static final long BARRED_CHECK_NANOS = TimeUnit.MILLISECONDS.toNanos(250);
    private static final Consumer<Runnable> SUBMIT_LARGE = NoInline.consumer(Runnable::run);

    private final SessionHooks session;
    private final WorkerContext worker;
    private final EventLoop loop;
    private final Sender sender;
    /** Not read through the sender, whose cache line the worker writes for each message. */
    private final SendQueue queue;

    private final long sendTimeout;
    private @Nullable SendClaim claim;

    Submitter(SessionHooks session, WorkerContext worker, Sender sender) {
        this.session = session;
        this.worker = worker;
        this.loop = worker.loop();
        this.sender = sender;
        this.queue = sender.queue();
        this.sendTimeout = worker.limits().sendTimeout();
    }

    PendingSend send(Object source, int from, int size, boolean borrowed) {
        PendingSend send = new PendingSend(loop, size, true);
        if (size <= Records.MAX_INLINE) {
            submit(send, source, from, borrowed);
        } else {
            SUBMIT_LARGE.accept(() -> submit(send, source, from, borrowed));
        }
        return send;
    }

    SendResult offer(ByteBuffer message, int size) {
        if (loop.isCurrentThread()) {
            return offerOnWorker(message, message.position(), size);
        }
        return resultOf(queue.offer(new PendingSend(loop, size, false), message, message.position(), false));
    }

    /** Only on a thread that may wait. */
    SendResult offer(ByteBuffer message, int size, long waitNanos) throws InterruptedException {
        return resultOf(queue.offer(new PendingSend(loop, size, false), message, message.position(), false, waitNanos));
    }

    SendResult offerOnWorker(Object source, int from, int size) {
        if (!sender.hasRoom(size) && !admits(size, false, false)) {
            return queue.isClosed() ? SendResult.CLOSED : SendResult.BACK_PRESSURED;
        }
        if (!append(source, from, size, false)) {
            return SendResult.CLOSED;
        }
        sender.afterAppend(session);
        return SendResult.SENT;
    }

    /** Worker's thread only. */
    @Nullable
    Claim tryClaim(int size) {
        if (!sender.hasRoom(size) && !admits(size, false, false)) {
            return null;
        }
        if (claim == null) {
            claim = new SendClaim(loop, sender.buffer(), this::commit);
        }
        claim.open(size);
        return claim;
    }

    /** Worker's thread only. */
    boolean isWritable() {
        session.requestService();
        try {
            return sender.isWritable();
        } catch (RuntimeException | Error e) {
            session.onFault(e);
            return false;
        }
    }

    void flush() {
        if (loop.isCurrentThread()) {
            try {
                sender.admitQueued(false);
                session.flush();
            } catch (RuntimeException | Error e) {
                session.onFault(e);
            }
        } else {
            loop.execute(session::requestService);
        }
    }

    void failFromAnyThread(WeftException cause) {
        session.announceFault(cause);
        loop.runOrOffer(() -> session.onFault(cause));
    }

    private void submit(PendingSend send, Object source, int from, boolean borrowed) {
        if (!(loop.isCurrentThread()
                ? sendOnWorker(send, source, from, borrowed)
                : sendThroughQueue(send, source, from, borrowed))) {
            send.fail(session.whyClosed());
        }
    }

    private SendResult commit(int size) {
        if (queue.isClosed()) {
            return SendResult.CLOSED;
        }
        session.requestService();
        sender.appendClaimed(size);
        sender.afterAppend(session);
        return SendResult.SENT;
    }

    private boolean sendOnWorker(PendingSend send, Object source, int from, boolean borrowed) {
        if (!(sender.hasRoom(send.size) || admits(send.size, borrowed, true))
                || !append(source, from, send.size, borrowed)) {
            return false;
        }
        sender.await(send);
        sender.afterAppend(session);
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
}
