package dev.weft.cli.raweth;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.weft.Setting;
import dev.weft.Settings;
import dev.weft.cli.CommandFailure;
import dev.weft.cli.CommonOptions;
import dev.weft.cli.Output;
import dev.weft.raweth.RawEthSettings;
import dev.weft.raweth.flow.Field;
import dev.weft.raweth.flow.FlowRule;
import dev.weft.raweth.frame.Ethernet;
import dev.weft.raweth.io.Backend;
import dev.weft.raweth.io.FrameHandler;
import dev.weft.raweth.io.FrameSocket;
import dev.weft.raweth.io.Sleep;
import dev.weft.raweth.io.SocketRequest;
import dev.weft.spi.Host;
import dev.weft.spi.NetworkDevice;
import dev.weft.spi.TransportContext;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongSupplier;

/** The device that a tool runs on, and the waiting that all the tools share. */
final class Wire {
    private static final long SPIN_NANOS = 2_000_000;
    private static final int NAP_MILLIS = 20;
    private static final Setting<List<String>> ADAPTERS = Setting.list("raweth.adapters", "The plugin's setting.");

    final NetworkDevice device;
    final Output output;
    final long mac;
    private final Settings settings;
    private final Host host;
    private final boolean promiscuous;
    private final CompletableFuture<Void> stop;

    Wire(CommonOptions options, FrameOptions flags, Traffic traffic) throws IOException {
        TransportContext context = PluginView.of(options.builder());
        settings = context.settings();
        host = context.host();
        if (host.isSaved()) {
            throw CommandFailure.usage("host.root names a saved host, whose devices cannot be opened");
        }
        List<NetworkDevice> devices = host.networkDevices();
        List<String> names = devices.stream().map(NetworkDevice::name).toList();
        String name =
                new DeviceChoice(host.root(), names, settings.get(ADAPTERS)).find(flags.device, flags.adapterPort);
        device = devices.get(names.indexOf(name));
        if (!name.equals(flags.device)) {
            options.output().note("using " + name + ", the adapter's network device");
        }
        if (device.linkType() != NetworkDevice.LinkType.ETHERNET) {
            throw CommandFailure.usage(device.name() + " is not an Ethernet device");
        }
        mac = traffic.ownMac != null ? traffic.ownMac : Ethernet.parseMac(device.hardwareAddress());
        promiscuous = flags.promiscuous;
        output = options.output();
        stop = options.stopRequested();
    }

    /** Opens a socket without rules. It takes only untagged frames of {@code type}, if that is present. */
    FrameSocket open(OptionalInt type) throws IOException {
        Optional<String> problem = Backend.whyUnusable(device);
        if (problem.isPresent()) {
            throw CommandFailure.failed("cannot use " + device.name() + ": " + problem.get());
        }
        // The kernel counts a frame for any other address as another host's.
        boolean ownFrames = !promiscuous && mac == Ethernet.parseMac(device.hardwareAddress());
        int ringSize = Math.toIntExact(settings.get(RawEthSettings.RING_SIZE));
        return RawEthSettings.backend(settings, host)
                .open(new SocketRequest(device, mac, promiscuous, ownFrames ? type : OptionalInt.empty(), ringSize));
    }

    /** Returns the rule for the frames that are meant for this end. */
    FlowRule toThisEnd() {
        return promiscuous ? FlowRule.ANY : FlowRule.ANY.with(Field.DESTINATION_MAC, mac);
    }

    /** Installs a server's rules, and says that it is ready. */
    void listen(FrameSocket socket, List<FlowRule> rules) throws IOException {
        socket.addRules(rules);
        output.note("listening on " + device.name() + " (" + Ethernet.formatMac(mac) + ") for " + rules.get(0)
                + (rules.size() > 1 ? ", and " + (rules.size() - 1) + " more" : ""));
    }

    boolean isStopped() {
        return stop.isDone();
    }

    /** Returns the start of a tool's JSON document. */
    ObjectNode document() {
        return Output.object().put("device", device.name()).put("backend", settings.get(RawEthSettings.BACKEND));
    }

    /** Adds to {@code document} how many frames found no room, and returns the same in words, if any did. */
    static String reportDrops(FrameSocket socket, ObjectNode document) throws IOException {
        OptionalLong drops = socket.receiveDrops();
        drops.ifPresent(count -> document.put("dropped", count));
        return drops.orElse(0) == 0 ? "" : "; " + drops.getAsLong() + " more found no room in the receive queue";
    }

    /** Takes frames in batches: it spins while they keep coming, and sleeps when they do not. */
    final class Receiver {
        private final FrameSocket socket;
        private final FrameHandler handler;
        private final Sleep sleep;

        Receiver(FrameSocket socket, FrameHandler handler) {
            this.socket = socket;
            this.handler = handler;
            this.sleep = new Sleep(socket);
        }

        /** Handles one batch and flushes. Returns false if none came within {@code nanos}, or on Ctrl-C. */
        boolean next(long nanos) throws IOException {
            long start = System.nanoTime();
            while (!isStopped()) {
                int count = socket.poll(handler);
                boolean flushed = socket.flush();
                if (count > 0) {
                    return true;
                }
                long waited = System.nanoTime() - start;
                if (waited >= nanos) {
                    break;
                }
                if (waited > SPIN_NANOS) {
                    sleep.untilFrame(flushed ? NAP_MILLIS : 1);
                }
            }
            return false;
        }

        /** Runs until {@code count} reaches its limit, the time is up, or frames have come and then stayed away. */
        void serve(LongSupplier count, Limits limits, long silenceNanos, Runnable afterBatch) throws IOException {
            long most = limits.frames(false);
            long duration = limits.nanos();
            long start = System.nanoTime();
            for (long left = duration;
                    left > 0 && count.getAsLong() < most;
                    left = duration - (System.nanoTime() - start)) {
                if (!next(count.getAsLong() == 0 ? left : Math.min(left, silenceNanos))) {
                    return;
                }
                afterBatch.run();
            }
        }
    }

    /** Waits for room in the send queue. */
    ByteBuffer claim(FrameSocket socket, long patienceNanos) throws IOException {
        ByteBuffer room = socket.claim();
        if (room != null) {
            return room;
        }
        for (long start = System.nanoTime(); (room = socket.claim()) == null; ) {
            checkPatience(start, patienceNanos);
        }
        return room;
    }

    /** Waits until the device has taken every queued frame. */
    void drain(FrameSocket socket, long patienceNanos) throws IOException {
        for (long start = System.nanoTime(); !socket.flush(); ) {
            checkPatience(start, patienceNanos);
        }
    }

    private void checkPatience(long start, long patienceNanos) {
        if (System.nanoTime() - start > patienceNanos) {
            throw CommandFailure.failed(device.name() + " has stopped taking frames; check that its link is up");
        }
        Thread.onSpinWait();
    }
}
