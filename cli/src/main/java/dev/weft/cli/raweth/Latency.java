package dev.weft.cli.raweth;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.weft.cli.ExitStatus;
import dev.weft.cli.Units;
import dev.weft.raweth.frame.Ethernet;
import dev.weft.raweth.io.FrameSocket;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.BitSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.HdrHistogram.Histogram;

/** The client of {@code lat}. Each frame is timed from the start of its burst. */
final class Latency {
    private static final int MOST_SILENT_BURSTS = 5;

    private final Wire wire;
    private final FrameSocket socket;
    private final Traffic traffic;
    private final Wire.Receiver receiver;
    private final int size;
    private final long patience;
    private final Histogram roundTrips = new Histogram(Long.MAX_VALUE / 2, 3);
    private final BitSet awaited = new BitSet(Bandwidth.LARGEST_BURST);
    private long sent;
    private long burstFirst;
    private long burstStart;

    private Latency(Wire wire, FrameSocket socket, Traffic traffic, int size, long patience) {
        this.wire = wire;
        this.socket = socket;
        this.traffic = traffic;
        this.size = size;
        this.patience = patience;
        this.receiver = wire.new Receiver(socket, this::onReply);
    }

    static int run(LatencyCommand command) throws IOException {
        boolean isClient = command.role.isClient();
        long patience = command.role.patienceNanos();
        long count = command.limits.frames(isClient);
        long duration = command.limits.nanos();
        int burst = Limits.within("--burst_size", command.burstSize, 1, Bandwidth.LARGEST_BURST);
        command.pace.check(command.options.output());
        Traffic traffic = new Traffic(command.frames, isClient);
        Wire wire = new Wire(command.options, command.frames, traffic);
        int size = traffic.size(command.role.size, Traffic.SMALLEST_SIZE, wire.device, wire.output);
        if (!isClient) {
            return Reflector.answer(wire, traffic, command.limits, patience);
        }
        traffic.prepare(wire.mac, size);
        command.pace.prepare(size);
        try (FrameSocket socket = wire.open(traffic.untaggedType())) {
            // A server turns the addresses and ports round; a forwarder does not.
            socket.addRules(Stream.of(true, false)
                    .flatMap(reversed -> traffic.rules(wire.toThisEnd(), reversed).stream())
                    .distinct()
                    .toList());
            Latency run = new Latency(wire, socket, traffic, size, patience);
            boolean answered = run.measure(count, duration, burst, command.pace);
            return run.report(burst, answered);
        }
    }

    /** Returns false if the other end never answered, or stopped. */
    private boolean measure(long count, long duration, int burst, Pace pace) throws IOException {
        int silent = 0;
        for (long start = System.nanoTime();
                sent < count && System.nanoTime() - start < duration && !wire.isStopped(); ) {
            if (!pace.allows(sent, System.nanoTime() - start)) {
                continue;
            }
            long before = roundTrips.getTotalCount();
            exchange((int) Math.min(burst, count - sent));
            silent = roundTrips.getTotalCount() == before ? silent + 1 : 0;
            if (silent == MOST_SILENT_BURSTS) {
                return false;
            }
        }
        return roundTrips.getTotalCount() > 0;
    }

    private void exchange(int burst) throws IOException {
        burstFirst = sent;
        awaited.clear();
        awaited.set(0, burst);
        burstStart = System.nanoTime();
        for (int i = 0; i < burst; i++) {
            socket.commit(traffic.write(wire.claim(socket, patience), sent++));
        }
        socket.flush();
        for (long left = patience; !awaited.isEmpty() && left > 0 && receiver.next(left); ) {
            left = patience - (System.nanoTime() - burstStart);
        }
    }

    private void onReply(ByteBuffer buffer, int offset, int length) {
        if (length + Ethernet.FCS_LENGTH != size) {
            return;
        }
        // A short payload holds only the low bytes of the number, which then may fit several frames of a burst.
        long period = 1L << (Byte.SIZE * traffic.numberLength());
        long index = (buffer.getInt(offset + length - Integer.BYTES) - burstFirst) & (period - 1);
        for (; index < awaited.length(); index += period) {
            if (awaited.get((int) index)) {
                awaited.clear((int) index);
                roundTrips.recordValue(System.nanoTime() - burstStart);
                return;
            }
        }
    }

    private int report(int burst, boolean answered) {
        long received = roundTrips.getTotalCount();
        ObjectNode document = wire.document()
                .put("role", "client")
                .put("size", size)
                .put("burstSize", burst)
                .put("sent", sent)
                .put("received", received);
        wire.output.line(
                Units.count(sent) + " frames of " + size + " bytes sent, " + Units.count(received) + " returned");
        if (received > 0) {
            ObjectNode times = document.putObject("rttNanos")
                    .put("min", roundTrips.getMinValue())
                    .put("mean", Math.round(roundTrips.getMean()))
                    .put("p50", roundTrips.getValueAtPercentile(50))
                    .put("p99", roundTrips.getValueAtPercentile(99))
                    .put("max", roundTrips.getMaxValue());
            wire.output.line(times.properties().stream()
                    .map(time ->
                            time.getKey() + " " + Units.time(time.getValue().asDouble()))
                    .collect(Collectors.joining(", ", "round trip: ", "")));
        }
        if (!answered) {
            String error = (received == 0 ? "nothing came back" : "the replies stopped")
                    + "; check -E, and that 'lat --server' or 'forward' runs there with the same flags";
            wire.output.note("weft: " + error);
            document.put("error", error);
        }
        wire.output.document(document);
        return answered ? ExitStatus.OK : ExitStatus.FAILED;
    }
}
