package dev.weft.cli.raweth;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.weft.cli.ExitStatus;
import dev.weft.cli.Units;
import dev.weft.raweth.frame.Ethernet;
import dev.weft.raweth.io.FrameSocket;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Both ends of {@code bw}. Sizes count the FCS. */
final class Bandwidth {
    static final int LARGEST_BURST = 4096;
    private static final int USUAL_SIZE = 1518;

    private final Wire wire;
    private final FrameSocket socket;
    private long frames;
    private long bytes;
    private long untimedFrames;
    private long start;
    private long end;

    private Bandwidth(Wire wire, FrameSocket socket) {
        this.wire = wire;
        this.socket = socket;
    }

    static int run(BandwidthCommand command) throws IOException {
        boolean isClient = command.role.isClient();
        long patience = command.role.patienceNanos();
        long count = command.limits.frames(isClient);
        long duration = command.limits.nanos();
        int burst = Limits.within("--burst_size", command.burstSize, 1, LARGEST_BURST);
        Traffic traffic = new Traffic(command.frames);
        Wire wire = new Wire(command.options, command.frames, traffic);
        int size = traffic.size(command.role.size, USUAL_SIZE, wire.device);
        if (isClient) {
            traffic.prepare(wire.mac, size);
        }
        try (FrameSocket socket = wire.open(traffic.untaggedType())) {
            Bandwidth run = new Bandwidth(wire, socket);
            if (isClient) {
                run.send(traffic, count, duration, burst, patience);
                return run.reportSent(size);
            }
            wire.listen(socket, traffic.rules(wire.toThisEnd(), false));
            run.receive(command.limits, count, patience);
            return run.reportReceived(command.limits.frames);
        }
    }

    private void send(Traffic traffic, long count, long duration, int burst, long patience) throws IOException {
        start = System.nanoTime();
        while (frames < count && System.nanoTime() - start < duration && !wire.isStopped()) {
            sendBurst(traffic, (int) Math.min(burst, count - frames), patience);
        }
        wire.drain(socket, patience);
        end = System.nanoTime();
    }

    private void sendBurst(Traffic traffic, int burst, long patience) throws IOException {
        for (int i = 0; i < burst; i++) {
            socket.commit(traffic.write(wire.claim(socket, patience), frames++));
        }
        socket.flush();
    }

    private int reportSent(int size) {
        long refused = socket.sendDrops();
        frames -= refused;
        bytes = frames * size;
        ObjectNode document =
                wire.document().put("role", "client").put("size", size).put("dropped", refused);
        return report(document, "sent", refused == 0 ? "" : "; the device refused " + refused + " more");
    }

    private void receive(Limits limits, long count, long silence) throws IOException {
        Wire.Receiver receiver = wire.new Receiver(socket, (buffer, offset, length) -> {
            if (frames < count) {
                frames++;
                bytes += length + Ethernet.FCS_LENGTH;
            }
        });
        receiver.serve(() -> frames, limits, silence, () -> {
            end = System.nanoTime();
            // Nobody knows when the first batch began to arrive.
            if (untimedFrames == 0) {
                untimedFrames = frames;
                start = end;
            }
        });
    }

    private int reportReceived(@Nullable Long expected) throws IOException {
        ObjectNode document = wire.document().put("role", "server");
        String remark = Wire.reportDrops(socket, document);
        if (expected != null) {
            document.put("missing", expected - frames);
            remark += frames == expected ? "" : "; " + (expected - frames) + " of " + expected + " are missing";
        }
        return report(document, "received", remark);
    }

    private int report(ObjectNode document, String verb, String remark) {
        double seconds = (end - start) / 1e9;
        double rate = seconds > 0 ? (frames - untimedFrames) / seconds : 0;
        double bandwidth = frames == 0 ? 0 : rate * bytes / frames;
        wire.output.line(verb + " " + Units.count(frames) + " frames in " + Units.time(end - start) + ": "
                + Units.count(Math.round(rate)) + " frames/s, " + Units.bandwidth(bandwidth) + remark);
        wire.output.document(document.put("frames", frames)
                .put("bytes", bytes)
                .put("seconds", seconds)
                .put("framesPerSecond", Math.round(rate))
                .put("bytesPerSecond", Math.round(bandwidth)));
        return frames > 0 ? ExitStatus.OK : ExitStatus.FAILED;
    }
}
