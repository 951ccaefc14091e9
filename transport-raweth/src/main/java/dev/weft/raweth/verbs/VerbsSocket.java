package dev.weft.raweth.verbs;

import dev.weft.linux.Libc;
import dev.weft.linux.Region;
import dev.weft.raweth.flow.FlowRule;
import dev.weft.raweth.frame.Ethernet;
import dev.weft.raweth.io.Backend;
import dev.weft.raweth.io.FrameHandler;
import dev.weft.raweth.io.FrameSocket;
import dev.weft.raweth.io.SocketRequest;
import dev.weft.spi.TransportException;
import dev.weft.verbs.CompletionQueue;
import dev.weft.verbs.CompletionStatus;
import dev.weft.verbs.Device;
import dev.weft.verbs.MemoryRegion;
import dev.weft.verbs.ProtectionDomain;
import dev.weft.verbs.QueuePair;
import dev.weft.verbs.Resource;
import dev.weft.verbs.Verbs;
import dev.weft.verbs.VerbsException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Objects;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** A raw-packet queue pair, with one registered region of equal slots: first those to receive in, then those to send. */
final class VerbsSocket implements FrameSocket {
    private static final int BATCH = 64;
    private static final int FEWEST_SLOTS = 16;
    private static final int CACHE_LINE = 64;

    private final Adapter adapter;
    private final ArrayDeque<Resource> resources = new ArrayDeque<>();
    private final int maxFrameLength;
    private final int slotSize;
    private final int receiveSlots;
    private final int sendSlots;
    private final Region memory;
    private final ByteBuffer incoming;
    private final ByteBuffer outgoing;
    private final MemoryRegion region;
    private final CompletionQueue arrivals;
    private final CompletionQueue departures;
    private final QueuePair pair;
    private int ruleCount;
    private long committed;
    private long completed;
    private int arrivalCount;
    private int nextArrival;

    VerbsSocket(Verbs verbs, Adapter adapter, SocketRequest request) throws IOException {
        this.adapter = adapter;
        maxFrameLength = request.maxFrameLength();
        // A frame that does not fit its buffer would stop the pair, so leave room for a second tag and the FCS.
        slotSize = (maxFrameLength + Ethernet.TAG_LENGTH + Ethernet.FCS_LENGTH + CACHE_LINE - 1) & -CACHE_LINE;
        Region allocated = null;
        try {
            Device device = keep(verbs.open(adapter.name()));
            int deepest = device.attributes().maxQueueDepth();
            receiveSlots = Math.min(deepest, Math.max(FEWEST_SLOTS, request.ringSize() / slotSize));
            sendSlots = Math.min(deepest, Math.max(FEWEST_SLOTS, request.ringSize() / 4 / slotSize));
            allocated = Region.allocate((receiveSlots + sendSlots) * slotSize);
            memory = allocated;
            incoming = memory.buffer().order(ByteOrder.BIG_ENDIAN);
            outgoing = memory.buffer().order(ByteOrder.BIG_ENDIAN);
            ProtectionDomain domain = keep(device.createProtectionDomain());
            region = keep(register(domain, memory));
            arrivals = keep(device.createCompletionQueue(receiveSlots, BATCH));
            departures = keep(device.createCompletionQueue(sendSlots, BATCH));
            pair = keep(domain.createQueuePair(
                    QueuePair.Type.RAW_PACKET, departures, arrivals, sendSlots, receiveSlots, 0));
            pair.startRawPacket(adapter.port());
            for (int slot = 0; slot < receiveSlots; slot++) {
                pair.receives().add(slot, region, slot * slotSize, slotSize);
            }
            pair.receives().post();
        } catch (IOException | RuntimeException e) {
            releaseDownTo(0);
            if (allocated != null) {
                allocated.close();
            }
            if (e instanceof VerbsException refusal && refusal.errno() == VerbsException.EPERM) {
                throw new TransportException(
                        "a raw-packet queue pair needs CAP_NET_RAW: " + e.getMessage(), Backend.GRANT_CAP_NET_RAW, e);
            }
            throw e;
        }
    }

    private static MemoryRegion register(ProtectionDomain domain, Region memory) throws IOException {
        try {
            return domain.register(memory.buffer(), MemoryRegion.Access.LOCAL);
        } catch (VerbsException e) {
            long limit = Libc.softLimit(Libc.RLIMIT_MEMLOCK);
            throw new TransportException(
                    "cannot pin " + memory.size() + " bytes under a memlock limit of "
                            + (limit == Long.MAX_VALUE ? "unlimited" : limit) + " bytes: " + e.getMessage(),
                    "raise the limit (ulimit -l, or LimitMEMLOCK in a systemd unit), or lower raweth.ring-size",
                    e);
        }
    }

    private <T extends Resource> T keep(T resource) {
        resources.push(resource);
        return resource;
    }

    private void releaseDownTo(int count) {
        while (resources.size() > count) {
            resources.element().close();
            resources.pop();
        }
    }

    @Override
    public void addRules(List<FlowRule> rules) throws IOException {
        FrameSocket.checkRuleCount(ruleCount + rules.size());
        int before = resources.size();
        try {
            for (FlowRule rule : rules) {
                steer(rule);
            }
        } catch (IOException e) {
            releaseDownTo(before);
            throw e;
        }
        ruleCount += rules.size();
    }

    private void steer(FlowRule rule) throws IOException {
        try {
            for (byte[] flow : FlowSpecs.compile(rule, adapter.port())) {
                keep(pair.createFlow(flow));
            }
        } catch (VerbsException e) {
            throw new TransportException(
                    adapter.name() + " refused the rule '" + rule + "': " + e.getMessage(),
                    "use fewer or plainer rules, or " + VerbsBackend.USE_PACKET,
                    e);
        }
    }

    @Override
    public @Nullable ByteBuffer claim() throws IOException {
        requireOpen();
        if (committed - completed == sendSlots) {
            flush();
            for (int i = 0, count = departures.poll(); i < count; i++) {
                requireSuccess(departures, i);
                completed = departures.id(i);
            }
            if (committed - completed == sendSlots) {
                return null;
            }
        }
        int start = nextSendOffset();
        return outgoing.limit(start + maxFrameLength).position(start);
    }

    private int nextSendOffset() {
        return (receiveSlots + (int) (committed % sendSlots)) * slotSize;
    }

    @Override
    public void commit(int length) {
        Objects.checkIndex(length, maxFrameLength + 1);
        pair.sends().send(committed + 1, region, nextSendOffset(), length);
        committed++;
    }

    @Override
    public boolean flush() throws IOException {
        if (pair.sends().size() > 0) {
            pair.sends().signalLast();
            pair.sends().post();
        }
        return true;
    }

    @Override
    public int poll(FrameHandler handler) throws IOException {
        if (!hasArrivals()) {
            return 0;
        }
        int count = arrivalCount - nextArrival;
        while (nextArrival < arrivalCount) {
            requireOpen();
            int entry = nextArrival++;
            requireSuccess(arrivals, entry);
            int slot = (int) arrivals.id(entry);
            pair.receives().add(slot, region, slot * slotSize, slotSize);
            int length = arrivals.length(entry);
            if (length >= Ethernet.HEADER_LENGTH && length <= maxFrameLength) {
                handler.onFrame(incoming.clear(), slot * slotSize, length);
            }
        }
        pair.receives().post();
        return count;
    }

    private boolean hasArrivals() throws VerbsException {
        if (nextArrival == arrivalCount) {
            arrivalCount = arrivals.poll();
            nextArrival = 0;
        }
        return nextArrival < arrivalCount;
    }

    private void requireSuccess(CompletionQueue queue, int entry) throws IOException {
        if (queue.status(entry) != CompletionStatus.SUCCESS) {
            throw new IOException("a frame failed on " + adapter.name() + ": "
                    + queue.status(entry).meaning());
        }
    }

    @Override
    public boolean arm() throws IOException {
        while (arrivals.takeEvent()) {
            // Old events would keep the descriptor readable.
        }
        arrivals.arm();
        return !hasArrivals();
    }

    @Override
    public int descriptor() {
        return arrivals.descriptor();
    }

    @Override
    public long sendDrops() {
        return 0;
    }

    @Override
    public OptionalLong receiveDrops() {
        return OptionalLong.empty();
    }

    private void requireOpen() {
        if (resources.isEmpty()) {
            throw new IllegalStateException("the socket is closed");
        }
    }

    @Override
    public void close() {
        // If the library refuses, this throws, and the memory that the adapter may still use stays mapped.
        releaseDownTo(0);
        memory.close();
    }
}
