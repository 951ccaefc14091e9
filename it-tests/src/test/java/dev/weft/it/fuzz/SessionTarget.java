package dev.weft.it.fuzz;

import dev.weft.Connection;
import dev.weft.core.wire.Frame;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/** An open session takes any frames, between any calls of its application and any changes of link. */
final class SessionTarget implements Fuzz.Target {
    private final ScriptedPeer peer = new ScriptedPeer();

    private enum Action {
        RAW_BYTES,
        /** Type, flags, received, and the limit in hundreds; then the body. */
        FRAME,
        /** A data frame of zeros, whose length is given in hundreds. */
        FILLER,
        NEW_LINK,
        WAIT,
        SEND,
        PAUSE,
        RESUME,
        SHUT_DOWN_OUTPUT,
        CLOSE
    }

    @Override
    public void take(byte[] input) {
        boolean peerDials = Script.setUpOf(input) % 2 == 0;
        peer.begin(peerDials);
        ScriptedPeer.handshake(peerDials, 1).forEach(peer::send);
        long received = 0;
        for (Script.Step<Action> step : Script.stepsOf(input, Action.values())) {
            switch (step.action()) {
                case RAW_BYTES -> peer.send(ByteBuffer.wrap(step.bytes()));
                case FRAME -> {
                    byte[] fields = Arrays.copyOf(step.bytes(), Math.max(4, step.bytes().length));
                    received += fields[2];
                    byte[] body = Arrays.copyOfRange(fields, 4, fields.length);
                    peer.send(Frame.of(fields[0] & 0xff, received, 100L * fields[3], body)
                            .put(1, fields[1]));
                }
                case FILLER -> peer.send(Frame.of(Frame.DATA, received, 0, new byte[100 * step.amount()]));
                case NEW_LINK -> moveLink(peerDials, step.amount(), received);
                case WAIT -> peer.pass(step.amount() % 16);
                case SEND ->
                    peer.onConnections(connection -> peer.expectToComplete(
                            connection.sendBorrowed(ByteBuffer.allocate(step.amount() * step.amount()))));
                case PAUSE -> peer.onConnections(Connection::pause);
                case RESUME -> peer.onConnections(Connection::resume);
                case SHUT_DOWN_OUTPUT -> peer.onConnections(Connection::shutdownOutput);
                case CLOSE -> peer.onConnections(connection -> peer.expectToComplete(connection.close()));
            }
        }
        peer.end();
    }

    private void moveLink(boolean peerDials, int epoch, long received) {
        if (peerDials) {
            peer.dialAgain();
        } else {
            peer.cut();
        }
        List<ByteBuffer> handshake = ScriptedPeer.handshake(peerDials, epoch);
        handshake.get(2).putLong(8, received);
        handshake.forEach(peer::send);
    }

    @Override
    public List<byte[]> seeds() {
        return Stream.of(0, 1)
                .map(setUp -> new Script(setUp)
                        .then(Action.FRAME, Frame.DATA, Frame.ACK_NOW, 0, 10, 0, 0, 0, 2, 'h', 'i')
                        .then(Action.PAUSE)
                        .then(Action.FRAME, Frame.DATA, 0, 6, 10, 0, 0, 0, 100)
                        .then(Action.NEW_LINK, 2)
                        .then(Action.FILLER, 1)
                        .then(Action.RESUME)
                        .then(Action.WAIT, 2)
                        .then(Action.CLOSE)
                        .then(Action.FRAME, Frame.END, Frame.END_SEEN, 104, 10)
                        .then(Action.FRAME, Frame.BYE, Frame.END_SEEN, 0, 10)
                        .toBytes())
                .toList();
    }

    @Override
    public void close() {
        peer.close();
    }
}
