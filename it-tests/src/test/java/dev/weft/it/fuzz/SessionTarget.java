package dev.weft.it.fuzz;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.weft.Access;
import dev.weft.Connection;
import dev.weft.Payload;
import dev.weft.Region;
import dev.weft.core.wire.Frame;
import dev.weft.core.wire.OperationRecords;
import dev.weft.core.wire.Records;
import dev.weft.core.wire.Resume;
import dev.weft.core.wire.Subject;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/** An open session takes any frames, between any calls of its application and any changes of link. */
final class SessionTarget implements Fuzz.Target {
    private static final int REGION_SIZE = 128 << 10;
    private static final int GUARD_SIZE = 4 << 10;
    /** A script's transfers from this number up are those of operations. */
    private static final int PAYLOAD = 128;

    final ScriptedPeer peer = new ScriptedPeer();
    /** What the node shares, and round it what must stay zeros. */
    private final ByteBuffer memory = ByteBuffer.allocateDirect(GUARD_SIZE + REGION_SIZE + GUARD_SIZE);

    private Region region;
    private CompletableFuture<?> lastRequest;
    int answeredRequests;

    private enum Action {
        RAW_BYTES,
        /** Type, flags, a change of the acknowledgement, and the window in hundreds; then the body. */
        FRAME,
        /** A data frame of zeros, whose length is given in hundreds. */
        FILLER,
        NEW_LINK,
        WAIT,
        SEND,
        PAUSE,
        RESUME,
        SHUT_DOWN_OUTPUT,
        CLOSE,
        /** The size and the eager part, in units of 4 KiB. */
        DESCRIPTOR,
        /** The transfer, the round, and the offset and length in KiB. */
        PIECE,
        /** Like {@link #PIECE}, for a message of the node's. */
        ADMIT,
        /** An offset from the acknowledgement. */
        REWIND,
        /** A small message whose size is given in units of 128 bytes. */
        MESSAGE,
        LEND_BUFFERS,
        /** See {@link #recordOf}. */
        RECORD,
        /** {@code DONE} or {@code QUERY}, and the transfer. */
        SUBJECT,
        /** The kind, the size in KiB, and for a call the time-out in tens of milliseconds. */
        REQUEST,
        CANCEL,
        SHARE,
        CLOSE_REGION,
        KEEP_CALLS,
        /** The size in KiB. */
        ANSWER_CALLS
    }

    @Override
    public void take(byte[] input) {
        boolean peerDials = Script.setUpOf(input) % 2 == 0;
        peer.begin(peerDials);
        ScriptedPeer.handshake(peerDials, 1, 0).forEach(peer::send);
        peer.knowsBytes = true;
        region = null;
        lastRequest = CompletableFuture.completedFuture(null);
        long acknowledged = 0;
        for (Script.Step<Action> step : Script.stepsOf(input, Action.values())) {
            switch (step.action()) {
                case RAW_BYTES -> {
                    peer.knowsBytes = false;
                    peer.send(ByteBuffer.wrap(step.bytes()));
                }
                case FRAME -> {
                    byte[] fields = Arrays.copyOf(step.bytes(), Math.max(4, step.bytes().length));
                    acknowledged += fields[2];
                    peer.knowsBytes &= fields[0] != Frame.PIECE;
                    byte[] body = Arrays.copyOfRange(fields, 4, fields.length);
                    peer.send(Frame.of(fields[0] & 0xff, acknowledged, acknowledged + 100L * fields[3], body)
                            .put(1, fields[1]));
                }
                case FILLER -> sendData(acknowledged, ByteBuffer.allocate(100 * step.amount()));
                case NEW_LINK -> moveLink(peerDials, step, acknowledged);
                case WAIT -> peer.pass(step.amount() % 16);
                case SEND ->
                    peer.onConnections(connection -> peer.expectToComplete(
                            connection.sendBorrowed(ByteBuffer.allocate(8 * step.amount() * step.amount()))));
                case PAUSE -> peer.onConnections(Connection::pause);
                case RESUME -> peer.onConnections(Connection::resume);
                case SHUT_DOWN_OUTPUT -> peer.onConnections(Connection::shutdownOutput);
                case CLOSE -> peer.onConnections(connection -> peer.expectToComplete(connection.close()));
                case DESCRIPTOR ->
                    sendData(
                            acknowledged,
                            ByteBuffer.allocate(Records.DESCRIPTOR_SIZE)
                                    .putLong(Records.descriptor(step.number(0) << 12, step.number(1) << 12)));
                case PIECE -> sendTransferFrame(Frame.PIECE, step, acknowledged);
                case ADMIT -> sendTransferFrame(Frame.ADMIT, step, acknowledged);
                case REWIND ->
                    peer.send(Frame.of(
                            Frame.REWIND,
                            acknowledged,
                            acknowledged,
                            new Resume(acknowledged + step.amount()).encode()));
                case MESSAGE ->
                    sendData(
                            acknowledged,
                            ByteBuffer.allocate(Records.LENGTH_SIZE + (step.amount() << 7))
                                    .putInt(step.amount() << 7));
                case LEND_BUFFERS -> peer.lendsBuffers = !peer.lendsBuffers;
                case RECORD -> sendData(acknowledged, recordOf(step));
                case SUBJECT ->
                    peer.send(Frame.of(
                            step.amount() % 2 == 0 ? Frame.DONE : Frame.QUERY,
                            acknowledged,
                            acknowledged,
                            new Subject(transfer(step.number(1))).encode()));
                case REQUEST -> peer.onConnections(connection -> request(connection, step));
                case CANCEL -> peer.onConnections(connection -> lastRequest.cancel(false));
                case SHARE -> peer.onConnections(this::share);
                case CLOSE_REGION -> peer.onConnections(connection -> closeRegion());
                case KEEP_CALLS -> peer.keepsCalls = !peer.keepsCalls;
                case ANSWER_CALLS -> peer.answerCalls(step.amount() << 10);
            }
        }
        peer.end();
        assertEquals(ByteBuffer.allocate(GUARD_SIZE), memory.slice(0, GUARD_SIZE));
        assertEquals(ByteBuffer.allocate(GUARD_SIZE), memory.slice(GUARD_SIZE + REGION_SIZE, GUARD_SIZE));
    }

    private static long transfer(int number) {
        return number < PAYLOAD ? number : OperationRecords.FIRST_TRANSFER + number - PAYLOAD;
    }

    /**
     * Makes an operation's record of the kind, the slot, the size, the transfer or else 0, the eager part in KiB, and a
     * signed offset in units of 1,028 bytes. The size is in KiB for a transfer or a get, and else in bytes.
     */
    private ByteBuffer recordOf(Script.Step<Action> step) {
        int kind = step.number(0) % 16;
        boolean isLarge = step.number(3) > 0 && kind != OperationRecords.WITHDRAW;
        int size = step.number(2) << (isLarge || kind == OperationRecords.GET ? 10 : 0);
        long[] fields = {
            kind == OperationRecords.WITHDRAW ? transfer(step.number(3)) : region == null ? 0 : region.key(),
            1028L * (byte) step.number(5),
            1,
            2
        };
        ByteBuffer record = ByteBuffer.allocate(512).position(Records.LENGTH_SIZE);
        record.putLong(OperationRecords.head(kind, isLarge ? OperationRecords.LARGE : 0, step.number(1), size));
        Arrays.stream(fields, 0, OperationRecords.fieldsOf(kind)).forEach(record::putLong);
        if (isLarge) {
            record.putLong(transfer(step.number(3))).putInt(step.number(4) << 10);
        } else if (kind != OperationRecords.GET) {
            record.put("x".repeat(size).getBytes(StandardCharsets.US_ASCII));
        }
        return record.putInt(0, OperationRecords.MARK | (record.position() - Records.LENGTH_SIZE))
                .flip()
                .slice();
    }

    private void request(Connection connection, Script.Step<Action> step) {
        ByteBuffer bytes = ByteBuffer.allocate(Math.min(step.number(1) << 10, connection.maxMessageSize()));
        CompletableFuture<?> request = switch (step.amount()) {
            case OperationRecords.GET -> connection.get(1, 0, bytes);
            case OperationRecords.PUT -> connection.put(1, 0, bytes);
            case OperationRecords.FETCH_ADD -> connection.fetchAdd(1, 0, 1);
            case OperationRecords.COMPARE_AND_SET -> connection.compareAndSet(1, 0, 0, 1);
            default -> connection.call(bytes, Duration.ofMillis(10L * step.number(2)));
        };
        request.thenAccept(answer -> {
            answeredRequests++;
            if (answer instanceof Payload reply) {
                reply.close();
            }
        });
        peer.expectToComplete(request);
        lastRequest = request;
    }

    private void share(Connection connection) {
        region = connection.share(memory.slice(GUARD_SIZE, REGION_SIZE), Access.READ_WRITE);
    }

    private void closeRegion() {
        if (region != null) {
            peer.expectToComplete(region.close());
        }
    }

    private void sendData(long acknowledged, ByteBuffer bytes) {
        byte[] body = new byte[bytes.capacity()];
        bytes.get(0, body);
        peer.send(Frame.of(Frame.DATA, acknowledged, acknowledged, body));
    }

    private void sendTransferFrame(int type, Script.Step<Action> step, long acknowledged) {
        int offset = step.number(2) << 10;
        int length = step.number(3) << 10;
        byte[] body = new byte[type == Frame.PIECE ? length : 0];
        for (int at = 0; at < body.length; at += 1024) {
            body[at] = ScriptedPeer.byteAt(offset + at);
        }
        ByteBuffer frame = Frame.of(type, acknowledged, acknowledged, body);
        Frame.putTransfer(frame, 0, transfer(step.number(0)), offset, step.number(1), type == Frame.ADMIT ? length : 0);
        peer.send(frame);
    }

    private void moveLink(boolean peerDials, Script.Step<Action> step, long acknowledged) {
        if (peerDials) {
            peer.dialAgain();
        } else {
            peer.cut();
        }
        List<ByteBuffer> handshake = ScriptedPeer.handshake(peerDials, step.amount(), acknowledged + step.number(1));
        handshake.get(2).putLong(8, acknowledged);
        handshake.forEach(peer::send);
    }

    @Override
    public List<byte[]> seeds() {
        return Stream.of(0, 1)
                .flatMap(setUp -> Stream.of(
                        smallMessages(setUp),
                        receivedTransfers(setUp),
                        sentTransfer(setUp),
                        overflow(setUp),
                        servedRequests(setUp),
                        ownRequests(setUp)))
                .map(Script::toBytes)
                .toList();
    }

    private static Script smallMessages(int setUp) {
        return new Script(setUp)
                .then(Action.FRAME, Frame.DATA, Frame.ACK_NOW, 0, 10, 0, 0, 0, 2, 'h', 'i')
                .then(Action.PAUSE)
                .then(Action.FRAME, Frame.DATA, 0, 6, 10, 0, 0, 0, 100)
                .then(Action.NEW_LINK, 2)
                .then(Action.FILLER, 1)
                .then(Action.RESUME)
                .then(Action.WAIT, 2)
                .then(Action.CLOSE)
                .then(Action.FRAME, Frame.DATA, 0, 104, 10)
                .then(Action.FRAME, Frame.END, Frame.END_SEEN, 0, 10)
                .then(Action.FRAME, Frame.BYE, Frame.END_SEEN, 0, 10);
    }

    /** Two large messages, whose pieces come out of order and across a change of link. */
    static Script receivedTransfers(int setUp) {
        return new Script(setUp)
                .then(Action.DESCRIPTOR, 10, 10)
                .then(Action.DESCRIPTOR, 9, 0)
                .then(Action.PIECE, 8, 0, 20, 10)
                .then(Action.PIECE, 0, 0, 30, 10)
                .then(Action.PIECE, 0, 0, 10, 5)
                .then(Action.NEW_LINK, 2)
                .then(Action.LEND_BUFFERS)
                .then(Action.PIECE, 0, 0, 0, 10)
                .then(Action.PIECE, 0, 1, 15, 15)
                .then(Action.PIECE, 0, 1, 0, 10)
                .then(Action.PIECE, 8, 1, 30, 6)
                .then(Action.PIECE, 8, 1, 0, 20);
    }

    private static Script sentTransfer(int setUp) {
        return new Script(setUp)
                .then(Action.SEND, 200)
                .then(Action.SEND, 3)
                .then(Action.ADMIT, 0, 1, 0, 0)
                .then(Action.REWIND, 8)
                .then(Action.ADMIT, 0, 1, 0, 100)
                .then(Action.ADMIT, 0, 1, 150, 100)
                .then(Action.NEW_LINK, 2, 8)
                .then(Action.ADMIT, 0, 2, 100, 50)
                .then(Action.FRAME, Frame.DATA, 0, 8, 10);
    }

    /** More than a paused connection may park, so that the node drops and rewinds. */
    private static Script overflow(int setUp) {
        return new Script(setUp)
                .then(Action.PAUSE)
                .then(Action.MESSAGE, 255)
                .then(Action.MESSAGE, 255)
                .then(Action.DESCRIPTOR, 200, 1)
                .then(Action.MESSAGE, 255)
                .then(Action.MESSAGE, 255)
                .then(Action.FRAME, Frame.REWOUND, 0, 0, 10)
                .then(Action.RESUME)
                .then(Action.WAIT, 15);
    }

    /** Three calls that reach the handler, one that is cancelled first, and accesses to a region that then closes. */
    static Script servedRequests(int setUp) {
        return new Script(setUp)
                .then(Action.SHARE)
                .then(Action.RECORD, OperationRecords.CALL, 0, 5)
                .then(Action.RECORD, OperationRecords.CALL, 1, 40, PAYLOAD, 40)
                .then(Action.PIECE, PAYLOAD, 0, 20, 20)
                .then(Action.NEW_LINK, 2)
                .then(Action.SUBJECT, 1, PAYLOAD)
                .then(Action.PIECE, PAYLOAD, 1, 0, 20)
                .then(Action.SUBJECT, 0, PAYLOAD)
                .then(Action.RECORD, OperationRecords.CALL, 2, 40, PAYLOAD + 1)
                .then(Action.RECORD, OperationRecords.CANCEL, 2)
                .then(Action.RECORD, OperationRecords.PUT, 3, 200, 0, 0, 127)
                .then(Action.RECORD, OperationRecords.FETCH_ADD, 4, 0, 0, 0, 2)
                .then(Action.RECORD, OperationRecords.COMPARE_AND_SET, 5)
                .then(Action.RECORD, OperationRecords.GET, 6, 100)
                .then(Action.RECORD, OperationRecords.PUT, 7, 64, PAYLOAD + 2, 64, 63)
                .then(Action.PIECE, PAYLOAD + 2, 0, 24, 40)
                .then(Action.CLOSE_REGION)
                .then(Action.KEEP_CALLS)
                .then(Action.RECORD, OperationRecords.CALL, 8)
                .then(Action.ANSWER_CALLS, 50);
    }

    /** Three requests of the node's that succeed, and one each that is withdrawn, cancelled and late. */
    static Script ownRequests(int setUp) {
        return new Script(setUp)
                .then(Action.REQUEST, OperationRecords.CALL, 40, 200)
                .then(Action.RECORD, OperationRecords.REPLY, 0, 40, PAYLOAD, 40)
                .then(Action.PIECE, PAYLOAD, 0, 0, 40)
                .then(Action.REQUEST, OperationRecords.FETCH_ADD)
                .then(Action.RECORD, OperationRecords.REPLY, 0, 8)
                .then(Action.REQUEST, OperationRecords.GET, 40)
                .then(Action.RECORD, OperationRecords.REPLY, 0, 40, PAYLOAD + 1, 40)
                .then(Action.PIECE, PAYLOAD + 1, 0, 0, 10)
                .then(Action.RECORD, OperationRecords.WITHDRAW, 0, 0, PAYLOAD + 1)
                .then(Action.REQUEST, OperationRecords.PUT, 40)
                .then(Action.NEW_LINK, 2)
                .then(Action.ADMIT, PAYLOAD + 1, 1, 0, 40)
                .then(Action.RECORD, OperationRecords.REPLY, 0)
                .then(Action.REQUEST, OperationRecords.CALL, 0, 200)
                .then(Action.CANCEL)
                .then(Action.RECORD, OperationRecords.FAILURE, 0, 2)
                .then(Action.REQUEST, OperationRecords.CALL, 1, 1)
                .then(Action.WAIT, 1)
                .then(Action.CLOSE);
    }

    /** Two calls in one slot, between which so many bytes of the first reply are acknowledged. It has 12. */
    static Script slotUsedTwice(int acknowledged) {
        return new Script(0)
                .then(Action.RECORD, OperationRecords.CALL)
                .then(Action.FRAME, Frame.DATA, 0, acknowledged, 10)
                .then(Action.RECORD, OperationRecords.CALL);
    }

    @Override
    public void close() {
        peer.close();
    }
}
