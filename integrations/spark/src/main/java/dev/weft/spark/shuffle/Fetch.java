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

    private int openCalls;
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

    /** Returns whether a further call is sure to find something, however much the open ones bring. */
    boolean wantsPiece() {
        return !isStopped
                && (unassigned == UNKNOWN ? openCalls == 0 : unassigned > (long) openCalls * Protocol.MAX_PIECE_SIZE);
    }

    /** Asks for a piece, and gives its place in the window back once that has been used or has failed. */
    void askForPiece() {
        openCalls++;
        byte[] request =
                unassigned == UNKNOWN ? Protocol.open(id, peer.token(), names) : Protocol.request(Protocol.NEXT, id);
        peer.call(request).whenComplete((reply, failure) -> {
            openCalls--;
            if (failure == null) {
                onReply(reply);
            } else {
                failPiece(failure);
            }
        });
    }

    private void onReply(Payload reply) {
        Piece piece = null;
        ByteBuf bytes = null;
        try (reply) {
            piece = Piece.read(reply);
            if (unassigned == UNKNOWN) {
                readSizes(reply);
            }
            unassigned -= piece.size();
            bytes = peer.allocate(piece.size());
            ByteBuffer into = bytes.nioBuffer(0, piece.size());
            if (piece.isInReply()) {
                reply.copyTo(reply.size() - piece.size(), into, piece.size());
            }
            receive(
                    piece,
                    bytes,
                    piece.isInReply() || isStopped
                            ? CompletableFuture.completedFuture(null)
                            : connection.get(piece.key(), piece.slotOffset(), into));
        } catch (RuntimeException | OutOfMemoryError e) {
            if (bytes != null) {
                bytes.release();
            }
            if (piece != null) {
                release(piece);
            }
            failPiece(e);
        }
        peer.offer(this);
    }

    private void readSizes(Payload reply) {
        long[] sizes = new long[names.size()];
        Arrays.setAll(sizes, i -> reply.getLong(Piece.BYTES + i * Long.BYTES));
        unassigned = Arrays.stream(sizes).sum();
        assembling.execute(() -> assembler.expect(sizes));
    }

    private void receive(Piece piece, ByteBuf bytes, CompletableFuture<Void> filled) {
        filled.whenComplete((ignored, failure) -> {
            release(piece);
            if (failure == null) {
                assembling.execute(() -> assemble(piece, bytes.writerIndex(piece.size())));
            } else {
                bytes.release();
                failPiece(failure);
            }
        });
    }

    private void release(Piece piece) {
        if (!piece.isInReply()) {
            connection.send(Protocol.request(Protocol.RELEASE, piece.slot()));
        }
    }

    private void assemble(Piece piece, ByteBuf bytes) {
        try {
            assembler.add(piece.offset(), bytes, () -> peer.execute(peer::onPieceDone));
            if (!receiver.isWanted()) {
                assembler.end();
                peer.execute(this::stop);
            }
        } catch (Throwable e) {
            report(e);
            peer.execute(this::stop);
        }
    }

    private void failPiece(Throwable cause) {
        stop();
        assembling.execute(() -> report(cause));
        peer.execute(peer::onPieceDone);
    }

    private void stop() {
        if (!isStopped) {
            isStopped = true;
            connection.send(Protocol.request(Protocol.CLOSE, id));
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
