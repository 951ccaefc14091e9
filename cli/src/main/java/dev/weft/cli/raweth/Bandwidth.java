package dev.weft.cli.raweth;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.weft.cli.CommandFailure;
import dev.weft.cli.ExitStatus;
import dev.weft.cli.Output;
import dev.weft.raweth.frame.Ethernet;
import dev.weft.raweth.io.FrameHandler;
import dev.weft.raweth.io.FrameSocket;
import java.io.IOException;
import java.nio.ByteBuffer;

/** Both ends of {@code bw}. Sizes count the FCS. */
final class Bandwidth {
    static final int LARGEST_BURST = 4096;
    private static final int USUAL_BURST = 128;
    private static final int USUAL_SIZE = 1518;
    private static final long USUAL_REPORT_NANOS = 5_000_000_000L;
    private static final long LOOK_UP_NANOS = 20_000_000;

    private final BandwidthCommand flags;
    private final boolean isClient;
    private final boolean sends;
    private final boolean receives;
    private final long patience;
    private final long count;
    private final long duration;
    private final long reportEvery;
    private final Traffic traffic;
    private final Wire wire;
    private final int size;
    private final int burst;
    private final FrameHandler counter = this::count;

    private long sent;
    private long sendNanos;
    private long received;
    private long receivedBytes;
    private long untimed;
    private long firstReceived;
    private long lastReceived;
    private long reportedAt;
    private Tally reported = Tally.NONE;

    private Bandwidth(BandwidthCommand flags) throws IOException {
        this.flags = flags;
        isClient = flags.role.isClient();
        sends = isClient || flags.bidirectional;
        receives = !isClient || flags.bidirectional;
        if (flags.endless && flags.bidirectional) {
            throw CommandFailure.usage("--run_infinitely does not go with -b");
        }
        if (flags.endless && flags.limits.frames != null) {
            flags.options.output().note("-n (--iters) has no effect with --run_infinitely");
        }
        patience = flags.role.patienceNanos();
        count = flags.endless ? Long.MAX_VALUE : flags.limits.frames(sends);
        duration = flags.endless ? Long.MAX_VALUE : flags.limits.nanos();
        reportEvery = !flags.endless
                ? Long.MAX_VALUE
                : flags.limits.seconds == null ? USUAL_REPORT_NANOS : flags.limits.nanos();
        int askedBurst = flags.burstSize == null ? 0 : Limits.within("--burst_size", flags.burstSize, 1, LARGEST_BURST);
        flags.pace.check(flags.options.output());
        traffic = new Traffic(flags.frames, isClient);
        wire = new Wire(flags.options, flags.frames, traffic);
        int usual = flags.mtu == null ? USUAL_SIZE : Limits.within("-m", flags.mtu, Traffic.SMALLEST_SIZE, 0xFFFF);
        size = traffic.size(flags.role.size, usual, wire.device, wire.output);
        flags.pace.prepare(size);
        burst = askedBurst > 0 ? askedBurst : flags.pace.burst(USUAL_BURST);
        if (sends) {
            traffic.prepare(wire.mac, size);
        }
    }

    static int run(BandwidthCommand command) throws IOException {
        Bandwidth run = new Bandwidth(command);
        try (FrameSocket socket = run.wire.open(run.traffic.untaggedType())) {
            run.exchange(socket);
            return run.report(socket);
        }
    }

    private void exchange(FrameSocket socket) throws IOException {
        reportedAt = System.nanoTime();
        if (!receives) {
            send(socket);
            return;
        }
        Wire.Receiver receiver = wire.new Receiver(socket, counter);
        if (isClient) {
            socket.addRules(traffic.rules(wire.toThisEnd(), true));
        } else {
            wire.listen(socket, traffic.rules(wire.toThisEnd(), false));
        }
        if (flags.endless) {
            receiveUntilStopped(receiver, socket);
        } else if (!sends) {
            receiver.serve(() -> received, flags.limits, patience, this::noteBatch);
        } else if (isClient || receiver.next(Long.MAX_VALUE)) {
            // The ends share no handshake, so the client's first frame is the server's signal to start.
            noteBatch();
            send(socket);
            while (received < count && receiver.next(patience)) {
                noteBatch();
            }
        }
    }

    private void send(FrameSocket socket) throws IOException {
        long start = System.nanoTime();
        while (!wire.isStopped()) {
            sendNanos = System.nanoTime() - start;
            // The last burst also waits out its time, or a short run would exceed its rate.
            boolean due = flags.pace.allows(sent, sendNanos);
            if (sendNanos >= duration || (due && sent == count)) {
                break;
            }
            reportIfDue(socket, start + sendNanos);
            if (due) {
                sendBurst(socket, (int) Math.min(burst, count - sent));
            }
            for (int taken = 0, batch; receives && taken <= burst && (batch = socket.poll(counter)) > 0; ) {
                taken += batch;
                noteBatch();
            }
        }
        wire.drain(socket, patience);
        sendNanos = System.nanoTime() - start;
    }

    private void sendBurst(FrameSocket socket, int frames) throws IOException {
        for (int i = 0; i < frames; i++) {
            socket.commit(traffic.write(wire.claim(socket, patience), sent++));
        }
        socket.flush();
    }

    private void receiveUntilStopped(Wire.Receiver receiver, FrameSocket socket) throws IOException {
        while (!wire.isStopped()) {
            if (receiver.next(LOOK_UP_NANOS)) {
                noteBatch();
            }
            reportIfDue(socket, System.nanoTime());
        }
    }

    @SuppressWarnings("UnusedVariable") // The parameters are those of a FrameHandler.
    private void count(ByteBuffer buffer, int offset, int length) {
        if (received < count) {
            received++;
            receivedBytes += length + Ethernet.FCS_LENGTH;
        }
    }

    private void noteBatch() {
        lastReceived = System.nanoTime();
        // Nobody knows when the first batch began to arrive.
        if (untimed == 0) {
            untimed = received;
            firstReceived = lastReceived;
        }
    }

    private Tally sentTally(FrameSocket socket) {
        long frames = sent - socket.sendDrops();
        return new Tally(frames, frames * size, 0, sendNanos);
    }

    private Tally receivedTally() {
        return new Tally(received, receivedBytes, untimed, lastReceived - firstReceived);
    }

    private void reportIfDue(FrameSocket socket, long now) {
        if (now - reportedAt >= reportEvery) {
            Tally total = sends ? sentTally(socket) : receivedTally();
            Tally interval = new Tally(
                    total.frames() - reported.frames(), total.bytes() - reported.bytes(), 0, now - reportedAt);
            wire.output.heading((sends ? "sent " : "received ") + interval.describe(flags.gigabits));
            reported = total;
            reportedAt = now;
        }
    }

    private int report(FrameSocket socket) throws IOException {
        ObjectNode document = wire.document().put("role", isClient ? "client" : "server");
        Tally out = sentTally(socket);
        Tally in = receivedTally();
        if (sends) {
            reportSent(out, socket.sendDrops(), receives ? document.putObject("sent") : document);
        }
        if (receives) {
            reportReceived(in, socket, sends ? document.putObject("received") : document);
        }
        Output output = wire.output;
        if (flags.bidirectional) {
            double frameRate = out.framesPerSecond() + in.framesPerSecond();
            double byteRate = out.bytesPerSecond() + in.bytesPerSecond();
            output.line("both ways: " + Tally.rates(frameRate, byteRate, flags.gigabits));
            document.put("framesPerSecond", Math.round(frameRate)).put("bytesPerSecond", Math.round(byteRate));
        }
        output.document(document);
        return (sends && out.frames() == 0) || (receives && in.frames() == 0) ? ExitStatus.FAILED : ExitStatus.OK;
    }

    private void reportSent(Tally out, long refused, ObjectNode json) {
        out.addTo(json.put("size", size).put("dropped", refused));
        wire.output.line("sent " + out.describe(flags.gigabits)
                + (refused == 0 ? "" : "; the device refused " + refused + " more"));
    }

    private void reportReceived(Tally in, FrameSocket socket, ObjectNode json) throws IOException {
        String remark = Wire.reportDrops(socket, json);
        if (count != Long.MAX_VALUE) {
            json.put("missing", count - received);
            remark += received == count ? "" : "; " + (count - received) + " of " + count + " are missing";
        }
        in.addTo(json);
        wire.output.line("received " + in.describe(flags.gigabits) + remark);
    }
}
