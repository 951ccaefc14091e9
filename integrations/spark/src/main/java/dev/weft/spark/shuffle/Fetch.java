package dev.weft.spark.shuffle;

import dev.weft.Connection;
import dev.weft.Payload;
import dev.weft.spark.shuffle.Protocol.Piece;
import io.netty.buffer.ByteBuf;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.spark.network.buffer.ManagedBuffer;

/** The client's end of one stream. It runs on the connection's worker, except for the steps of a receiver that blocks. */
final class Fetch {
    /** Hears of each block once, unless the task has ended. Its methods must not block. */
    interface Listener {
        /** Retains the block if it wants to keep it. */
        void onBlock(String name, ManagedBuffer block);

        void onFailure(List<String> names, Throwable cause);
    }

    private static final long UNKNOWN = -1;

    private final PeerConnection peer;
    private final Connection connection;
    private final long id;
    private final List<String> names;
    private final Receiver receiver;
    private final Listener listener;
    private final Assembler assembler;
    private final Executor assembling;

    /** The bytes of the stream that no reply has named yet. */
    private long unassigned = UNKNOWN;

    /** The most that the open calls can bring. */
    private int asked;

    private boolean isStopped;
    private CompletableFuture<Void> lastStep = CompletableFuture.completedFuture(null);

    Fetch(PeerConnection peer, long id, List<String> names, Receiver receiver, Listener listener) {
        this.peer = peer;
        this.connection = peer.connection();
        this.id = id;
        this.names = names;
        this.receiver = receiver;
        this.listener = listener;
        this.assembler = new Assembler(names, receiver, listener::onBlock);
        this.assembling = receiver.blocks() ? this::afterLastStep : Runnable::run;
    }

    /** Returns whether the size of the stream is known. */
    boolean isOpen() {
        return unassigned != UNKNOWN;
    }

    /** Returns the room for a further call that is sure to find something, however much the open ones bring; or 0. */
    int wantedBytes() {
        if (isStopped || (!isOpen() && asked > 0)) {
            return 0;
        }
        return isOpen() ? (int) Math.min(Protocol.MAX_PIECE_SIZE, unassigned - asked) : Protocol.MAX_PIECE_SIZE;
    }

    /** Asks for a piece, and gives its room in the window back once that has been used or has failed. */
    void askForPiece(int room) {
        asked += room;
        byte[] request = isOpen() ? Protocol.next(id, room) : Protocol.open(id, room, peer.token(), names);
        peer.call(request).whenComplete((reply, failure) -> {
            asked -= room;
            if (failure == null) {
                onReply(reply, room);
            } else {
                fail(failure);
                peer.execute(() -> peer.onPieceDone(room));
            }
        });
    }

    private void onReply(Payload reply, int room) {
        Landing landing = null;
        try (reply) {
            Piece piece = Piece.read(reply);
            landing = new Landing(piece);
            peer.onPieceShorter(room - piece.size());
            if (!isOpen()) {
                readSizes(reply);
            }
            unassigned -= piece.size();
            landing.start(reply);
        } catch (RuntimeException | OutOfMemoryError e) {
            fail(e);
        }
        if (landing == null) {
            peer.execute(() -> peer.onPieceDone(room));
        } else {
            landing.onPartEnded();
            landing.onPartUsed();
        }
        peer.offer(this);
    }

    private void readSizes(Payload reply) {
        long[] sizes = new long[names.size()];
        Arrays.setAll(sizes, i -> reply.getLong(Piece.BYTES + i * Long.BYTES));
        unassigned = Arrays.stream(sizes).sum();
        assembling.execute(() -> assembler.expect(sizes));
    }

    /** The parts of one piece. Both counts start at one, for the code that starts the parts. */
    private final class Landing {
        private final Piece piece;
        private final AtomicInteger unused = new AtomicInteger(1);
        private int underWay = 1;

        Landing(Piece piece) {
            this.piece = piece;
        }

        void start(Payload reply) {
            // An empty piece has one part, since it may end empty blocks.
            for (int from = 0; !isStopped && (from == 0 || from < piece.size()); from += Protocol.PART_SIZE) {
                startPart(reply, from, Math.min(Protocol.PART_SIZE, piece.size() - from));
            }
        }

        private void startPart(Payload reply, int from, int size) {
            ByteBuf bytes = peer.allocate(size);
            underWay++;
            unused.incrementAndGet();
            fill(reply, from, bytes, size).whenComplete((ignored, failure) -> {
                onPartEnded();
                if (failure == null) {
                    assembling.execute(
                            () -> assemble(piece.offset() + from, bytes.writerIndex(size), this::onPartUsed));
                } else {
                    bytes.release();
                    fail(failure);
                    onPartUsed();
                }
            });
        }

        private CompletableFuture<Void> fill(Payload reply, int from, ByteBuf bytes, int size) {
            try {
                ByteBuffer into = bytes.nioBuffer(0, size);
                if (!piece.isInReply()) {
                    return connection.get(piece.key(), piece.slotOffset() + from, into);
                }
                reply.copyTo(reply.size() - size, into, size);
                return CompletableFuture.completedFuture(null);
            } catch (RuntimeException | OutOfMemoryError e) {
                return CompletableFuture.failedFuture(e);
            }
        }

        void onPartEnded() {
            if (--underWay == 0 && !piece.isInReply()) {
                connection.send(Protocol.message(Protocol.RELEASE, piece.slot()));
            }
        }

        /** Any thread. */
        void onPartUsed() {
            if (unused.decrementAndGet() == 0) {
                peer.execute(() -> peer.onPieceDone(piece.size()));
            }
        }
    }

    private void assemble(long offset, ByteBuf bytes, Runnable onUsed) {
        try {
            assembler.add(offset, bytes, onUsed);
            if (!receiver.isWanted()) {
                assembler.end();
                peer.execute(this::stop);
            }
        } catch (Throwable e) {
            report(e);
            peer.execute(this::stop);
        }
    }

    private void fail(Throwable cause) {
        stop();
        assembling.execute(() -> report(cause));
    }

    private void stop() {
        if (!isStopped) {
            isStopped = true;
            connection.send(Protocol.message(Protocol.CLOSE, id));
        }
    }

    private void report(Throwable cause) {
        List<String> owed = assembler.end();
        if (!owed.isEmpty()) {
            listener.onFailure(owed, cause);
        }
    }

    private void afterLastStep(Runnable step) {
        lastStep = lastStep.whenCompleteAsync((ignored, failure) -> step.run(), peer.disk());
    }
}
