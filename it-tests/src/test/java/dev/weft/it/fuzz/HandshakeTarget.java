package dev.weft.it.fuzz;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.stream.Stream;

/** A listener and a dialler take any bytes on a new link. The first byte picks which, and the size of the pieces. */
final class HandshakeTarget implements Fuzz.Target {
    private final ScriptedPeer peer = new ScriptedPeer();

    @Override
    public void take(byte[] input) {
        int setUp = Script.setUpOf(input);
        peer.begin(setUp % 2 == 0);
        int piece = setUp / 2 + 1;
        for (int at = 1; at < input.length; at += piece) {
            peer.send(ByteBuffer.wrap(input, at, Math.min(piece, input.length - at)));
        }
        peer.end();
    }

    @Override
    public List<byte[]> seeds() {
        return Stream.of(20, 21)
                .map(setUp -> {
                    ByteArrayOutputStream seed = new ByteArrayOutputStream();
                    seed.write(setUp);
                    for (ByteBuffer part : ScriptedPeer.handshake(setUp % 2 == 0, 1, 0)) {
                        seed.write(part.array(), part.arrayOffset(), part.remaining());
                    }
                    return seed.toByteArray();
                })
                .toList();
    }

    @Override
    public void close() {
        peer.close();
    }
}
