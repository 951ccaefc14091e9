package dev.weft.bench;

import com.sun.management.ThreadMXBean;
import dev.weft.Node;
import dev.weft.Settings;
import dev.weft.Weft;
import dev.weft.core.host.Hosts;
import dev.weft.raweth.RawEthSettings;
import dev.weft.raweth.flow.Field;
import dev.weft.raweth.flow.FlowRule;
import dev.weft.raweth.frame.Ethernet;
import dev.weft.raweth.frame.FrameBuilder;
import dev.weft.raweth.io.FrameHandler;
import dev.weft.raweth.io.FrameSocket;
import dev.weft.raweth.io.SocketRequest;
import dev.weft.spi.Host;
import dev.weft.spi.NetworkDevice;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.concurrent.FutureTask;

/** Bare frames as {@code weft raweth bw} sends and counts them: each one built in place, and selected by a rule. */
public final class RawFrameContender implements Contender {
    private static final int TYPE = 0x88B7;
    private static final int BURST = 128;
    private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();

    private final Settings settings;
    private final ByteBuffer copy = ByteBuffer.allocateDirect(2048);
    private final FrameHandler reader = (buffer, offset, length) -> copy.put(0, buffer, offset, length);
    private volatile boolean stopping;

    /** Reads the default settings. */
    public RawFrameContender() {
        try (Node node = Weft.builder().set("transports", "raweth").open()) {
            settings = node.settings();
        }
    }

    private FrameSocket open(String name) throws IOException {
        Host host = Hosts.open(settings);
        NetworkDevice device = host.networkDevices().stream()
                .filter(candidate -> candidate.name().equals(name))
                .findFirst()
                .orElseThrow();
        long mac = Ethernet.parseMac(device.hardwareAddress());
        int ringSize = Math.toIntExact(settings.get(RawEthSettings.RING_SIZE));
        FrameSocket socket = RawEthSettings.backend(settings, host)
                .open(new SocketRequest(device, mac, false, OptionalInt.of(TYPE), ringSize));
        socket.addRules(List.of(FlowRule.ANY.with(Field.DESTINATION_MAC, mac).with(Field.ETHER_TYPE, TYPE)));
        return socket;
    }

    @Override
    public Server serve(Work work) throws IOException {
        FrameSocket socket = open("b0");
        stopping = false;
        FutureTask<Map<Metric, Double>> counting = new FutureTask<>(() -> count(socket));
        new Thread(counting, "counter").start();
        return new Server(RawEthSuite.SERVER_MAC, () -> {
            stopping = true;
            try (socket) {
                return counting.get();
            }
        });
    }

    private Map<Metric, Double> count(FrameSocket socket) throws IOException {
        while (!stopping && socket.poll(reader) == 0) {
            Thread.onSpinWait();
        }
        long allocated = THREADS.getCurrentThreadAllocatedBytes();
        long start = System.nanoTime();
        long end = start;
        long frames = 0;
        while (!stopping) {
            long now = System.nanoTime();
            int count = socket.poll(reader);
            frames += count;
            end = count > 0 ? now : end;
        }
        double garbage = (THREADS.getCurrentThreadAllocatedBytes() - allocated) / (double) frames;
        return Map.of(Metric.RATE, frames * 1e9 / (end - start), Metric.GARBAGE, garbage);
    }

    /** Has no lead-in, as the C program has none: the receiver times all that it gets. */
    @Override
    public Map<Metric, Double> run(String address, Work work, Duration leadIn, Duration length) throws IOException {
        FrameBuilder builder = new FrameBuilder()
                .macs(Ethernet.parseMac(RawEthSuite.CLIENT_MAC), Ethernet.parseMac(address))
                .etherType(TYPE);
        try (FrameSocket socket = open("a0")) {
            long allocated = THREADS.getCurrentThreadAllocatedBytes();
            long frames = 0;
            for (long end = System.nanoTime() + length.toNanos(); System.nanoTime() - end < 0; ) {
                frames += sendBurst(socket, builder, work.size() - builder.headerLength());
            }
            double garbage = (THREADS.getCurrentThreadAllocatedBytes() - allocated) / (double) frames;
            return Map.of(Metric.GARBAGE, garbage);
        }
    }

    private static int sendBurst(FrameSocket socket, FrameBuilder builder, int payloadLength) throws IOException {
        int count = 0;
        for (ByteBuffer room; count < BURST && (room = socket.claim()) != null; count++) {
            socket.commit(builder.build(room, room.position(), payloadLength));
        }
        socket.flush();
        return count;
    }
}
