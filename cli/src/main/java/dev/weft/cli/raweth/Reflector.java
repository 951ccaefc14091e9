package dev.weft.cli.raweth;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.weft.cli.CommonOptions;
import dev.weft.cli.ExitStatus;
import dev.weft.cli.Units;
import dev.weft.raweth.frame.Frame;
import dev.weft.raweth.io.FrameSocket;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.OptionalInt;
import java.util.function.Consumer;

/** Sends frames back: {@code forward}, and the server of {@code lat}. */
final class Reflector {
    private static final long PATIENCE_NANOS = 5_000_000_000L;

    private final Frame frame = new Frame();
    private final Wire wire;
    private final Consumer<Frame> turn;
    private long frames;

    private Reflector(Wire wire, Consumer<Frame> turn) {
        this.wire = wire;
        this.turn = turn;
    }

    static int forward(CommonOptions options, FrameOptions frames, Limits limits) throws IOException {
        Traffic traffic = new Traffic(frames, false);
        Wire wire = new Wire(options, frames, traffic);
        new Reflector(wire, Frame::swapMacs).run(traffic, OptionalInt.empty(), limits, Long.MAX_VALUE);
        return ExitStatus.OK;
    }

    static int answer(Wire wire, Traffic traffic, Limits limits, long silence) throws IOException {
        Reflector server = new Reflector(wire, Frame::swapEnds);
        server.run(traffic, traffic.untaggedType(), limits, silence);
        return server.frames > 0 ? ExitStatus.OK : ExitStatus.FAILED;
    }

    private void run(Traffic traffic, OptionalInt type, Limits limits, long silence) throws IOException {
        long most = limits.frames(false);
        try (FrameSocket socket = wire.open(type)) {
            Wire.Receiver receiver = wire.new Receiver(socket, (buffer, offset, length) -> {
                if (frames < most) {
                    reflect(socket, buffer, offset, length);
                }
            });
            wire.listen(socket, traffic.rules(wire.toThisEnd(), false));
            receiver.serve(() -> frames, limits, silence, () -> {});
            wire.drain(socket, PATIENCE_NANOS);
            long refused = socket.sendDrops();
            ObjectNode document =
                    wire.document().put("frames", frames - refused).put("refused", refused);
            wire.output.line("returned " + Units.count(frames - refused) + " frames"
                    + (refused == 0 ? "" : "; the device refused " + refused + " more")
                    + Wire.reportDrops(socket, document));
            wire.output.document(document);
        }
    }

    private void reflect(FrameSocket socket, ByteBuffer buffer, int offset, int length) throws IOException {
        ByteBuffer room = wire.claim(socket, PATIENCE_NANOS);
        room.put(room.position(), buffer, offset, length);
        turn.accept(frame.wrap(room, room.position(), length));
        socket.commit(length);
        frames++;
    }
}
