package dev.weft.it.fuzz;

import dev.weft.Connection;
import dev.weft.core.wire.Frame;
import dev.weft.core.wire.Records;
import dev.weft.core.wire.Resume;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/** An open session takes any frames, between any calls of its application and any changes of link. */
final class SessionTarget implements Fuzz.Target {
    final ScriptedPeer peer = new ScriptedPeer();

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
        LEND_BUFFERS
    }

    @Override
    public void take(byte[] input) {
        boolean peerDials = Script.setUpOf(input) % 2 == 0;
        peer.begin(peerDials);
        ScriptedPeer.handshake(peerDials, 1, 0).forEach(peer::send);
        peer.knowsBytes = true;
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
            }
        }
        peer.end();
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
        Frame.putTransfer(frame, 0, step.number(0), offset, step.number(1), type == Frame.ADMIT ? length : 0);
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
                .flatMap(setUp ->
                        Stream.of(smallMessages(setUp), receivedTransfers(setUp), sentTransfer(setUp), overflow(setUp)))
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

    @Override
    public void close() {
        peer.close();
    }
}
