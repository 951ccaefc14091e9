package dev.weft.spark.shuffle;

import dev.weft.Access;
import dev.weft.Call;
import dev.weft.Connection;
import dev.weft.Message;
import dev.weft.Region;
import dev.weft.spark.shuffle.Protocol.Piece;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.spark.network.buffer.FileSegmentManagedBuffer;
import org.jspecify.annotations.Nullable;

/** One client's streams and slots. The worker and the disk threads share it, and none holds its lock while it reads. */
final class ServedPeer {
    private final Connection connection;
    private final ShuffleServer.Context server;
    private final Map<Long, Cursor> streams = new HashMap<>();
    /** The slots that the client has been told of. A disk thread answers for one that it is still filling. */
    private final BitSet lent = new BitSet();

    private int held;
    private boolean isClosed;
    private @Nullable Region region;

    private static final class Cursor {
        final FileStream stream;
        long offset;

        Cursor(FileStream stream) {
            this.stream = stream;
        }
    }

    private interface Answer {
        void give() throws IOException;
    }

    ServedPeer(Connection connection, ShuffleServer.Context server) {
        this.connection = connection;
        this.server = server;
    }

    void open(Message request, Call call) {
        byte[] token = new byte[Protocol.TOKEN_SIZE];
        request.copyTo(Protocol.TOKEN, token, 0, token.length);
        if (!MessageDigest.isEqual(token, server.token())) {
            call.fail("wrong token: the executor belongs to another application");
            return;
        }
        share();
        long id = request.getLong(Protocol.NUMBER);
        byte[] bytes = request.toByteArray();
        onDiskThread(call, () -> {
            FileStream stream = find(Protocol.blocksOf(bytes));
            answer(id, new Cursor(stream), stream.blockSizes(), call);
        });
    }

    synchronized void next(long id, Call call) {
        Cursor cursor = streams.get(id);
        if (cursor == null) {
            call.fail("stream " + id + " is not open");
        } else {
            onDiskThread(call, () -> answer(id, cursor, new long[0], call));
        }
    }

    synchronized void release(int slot) {
        if (!lent.get(slot)) {
            throw new IllegalArgumentException("the client released slot " + slot + ", which it does not have");
        }
        lent.clear(slot);
        free(slot);
    }

    synchronized void close(long id) {
        streams.remove(id);
    }

    synchronized void onClose() {
        isClosed = true;
        streams.clear();
        if (region != null) {
            // An adapter may still be reading, and must not find another piece there.
            region.close().thenRun(this::freeLent);
        }
    }

    private synchronized void freeLent() {
        lent.stream().forEach(this::free);
        lent.clear();
    }

    private synchronized void share() {
        if (region == null) {
            region = connection.share(server.slots().memory(), Access.READ);
        }
    }

    private void onDiskThread(Call call, Answer answer) {
        server.disk().execute(() -> {
            try {
                if (!call.isCancelled()) {
                    answer.give();
                }
            } catch (Exception | LinkageError e) {
                // Scala throws checked exceptions undeclared, and one that ends a thread ends the executor.
                call.fail(e.toString());
            }
        });
    }

    private FileStream find(List<String> names) throws IOException {
        List<FileSegmentManagedBuffer> blocks = new ArrayList<>();
        for (String name : names) {
            var block = server.blocks().apply(name);
            if (!(block instanceof FileSegmentManagedBuffer segment)) {
                block.release();
                throw new IOException(name + " is not in a local file");
            }
            blocks.add(segment);
        }
        return new FileStream(blocks);
    }

    private void answer(long id, Cursor cursor, long[] sizes, Call call) throws IOException {
        int headerSize = Piece.BYTES + sizes.length * Long.BYTES;
        Piece piece = advance(id, cursor, Protocol.MAX_REPLY_SIZE - headerSize);
        ByteBuffer reply;
        boolean isRead = false;
        try {
            reply = ByteBuffer.allocate(headerSize + (piece.isInReply() ? piece.size() : 0));
            piece.write(reply);
            for (long size : sizes) {
                reply.putLong(size);
            }
            cursor.stream.read(
                    piece.offset(), piece.isInReply() ? reply : server.slots().view(piece));
            isRead = true;
        } finally {
            settle(piece, isRead);
        }
        server.bytes().inc(piece.size());
        call.reply(reply.flip());
    }

    private synchronized Piece advance(long id, Cursor cursor, int roomInReply) {
        long left = cursor.stream.size() - cursor.offset;
        int slot = left > roomInReply ? server.slots().take(held) : Piece.NO_SLOT;
        int size = (int) Math.min(left, slot == Piece.NO_SLOT ? roomInReply : Protocol.MAX_PIECE_SIZE);
        if (slot != Piece.NO_SLOT) {
            held++;
        }
        if (size == left) {
            streams.remove(id);
        } else if (cursor.offset == 0) {
            streams.put(id, cursor);
        }
        Piece piece =
                new Piece(cursor.offset, size, Objects.requireNonNull(region).key(), slot);
        cursor.offset += size;
        return piece;
    }

    private synchronized void settle(Piece piece, boolean isRead) {
        if (piece.isInReply()) {
            return;
        }
        if (isRead && !isClosed) {
            lent.set(piece.slot());
        } else {
            free(piece.slot());
        }
    }

    private void free(int slot) {
        held--;
        server.slots().release(slot);
    }
}
