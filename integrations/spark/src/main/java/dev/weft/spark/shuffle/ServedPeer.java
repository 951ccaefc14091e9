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
    /** The pieces that the client has been told of, by first slot. A disk thread answers for one that it is still reading. */
    private final Map<Integer, Piece> lent = new HashMap<>();

    private final Slots.Share slots;
    private boolean isClosed;
    private @Nullable Region region;

    private static final class Cursor {
        final FileStream stream;
        final boolean isCounted;
        long offset;

        Cursor(FileStream stream, boolean isCounted) {
            this.stream = stream;
            this.isCounted = isCounted;
        }
    }

    private interface Answer {
        void give() throws IOException;
    }

    ServedPeer(Connection connection, ShuffleServer.Context server) {
        this.connection = connection;
        this.server = server;
        this.slots = server.slots().new Share();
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
        int room = roomOf(request);
        byte[] bytes = request.toByteArray();
        onDiskThread(call, () -> {
            List<String> names = Protocol.blocksOf(bytes);
            FileStream stream = find(names);
            answer(id, new Cursor(stream, !names.contains(WarmUp.BLOCK)), room, stream.blockSizes(), call);
        });
    }

    synchronized void next(Message request, Call call) {
        long id = request.getLong(Protocol.NUMBER);
        int room = roomOf(request);
        Cursor cursor = streams.get(id);
        if (cursor == null) {
            call.fail("stream " + id + " is not open");
        } else {
            onDiskThread(call, () -> answer(id, cursor, room, new long[0], call));
        }
    }

    private static int roomOf(Message request) {
        int room = request.getInt(Protocol.ROOM);
        if (room < 1 || room > Protocol.MAX_PIECE_SIZE) {
            throw new IllegalArgumentException("the client asked for a piece of " + room + " bytes");
        }
        return room;
    }

    synchronized void release(int slot) {
        Piece piece = lent.remove(slot);
        if (piece == null) {
            throw new IllegalArgumentException("the client released slot " + slot + ", which it does not have");
        }
        slots.release(piece);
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
        lent.values().forEach(slots::release);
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
            var block =
                    name.equals(WarmUp.BLOCK) ? WarmUp.zeros() : server.blocks().apply(name);
            if (!(block instanceof FileSegmentManagedBuffer segment)) {
                block.release();
                throw new IOException(name + " is not in a local file");
            }
            blocks.add(segment);
        }
        return new FileStream(blocks);
    }

    private void answer(long id, Cursor cursor, int room, long[] sizes, Call call) throws IOException {
        int headerSize = Piece.BYTES + sizes.length * Long.BYTES;
        Piece piece = advance(id, cursor, room, Protocol.MAX_REPLY_SIZE - headerSize);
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
        server.bytes().inc(cursor.isCounted ? piece.size() : 0);
        call.reply(reply.flip());
    }

    private synchronized Piece advance(long id, Cursor cursor, int room, int roomInReply) {
        int wanted = cursor.stream.pieceSize(cursor.offset, room);
        Slots.Run run = wanted > roomInReply ? slots.take(wanted) : Slots.Run.NONE;
        int size = Math.min(wanted, run.count() == 0 ? roomInReply : run.bytes());
        if (cursor.offset + size == cursor.stream.size()) {
            streams.remove(id);
        } else if (cursor.offset == 0) {
            streams.put(id, cursor);
        }
        Piece piece =
                new Piece(cursor.offset, size, Objects.requireNonNull(region).key(), run.first());
        cursor.offset += size;
        return piece;
    }

    private synchronized void settle(Piece piece, boolean isRead) {
        if (piece.isInReply()) {
            return;
        }
        if (isRead && !isClosed) {
            lent.put(piece.slot(), piece);
        } else {
            slots.release(piece);
        }
    }
}
