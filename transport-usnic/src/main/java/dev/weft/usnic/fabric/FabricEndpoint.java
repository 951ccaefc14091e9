package dev.weft.usnic.fabric;

import static dev.weft.usnic.fabric.Abi.*;

import com.sun.jna.Memory;
import com.sun.jna.Pointer;
import com.sun.jna.ptr.IntByReference;
import com.sun.jna.ptr.LongByReference;
import com.sun.jna.ptr.PointerByReference;
import dev.weft.linux.Region;
import dev.weft.spi.TransportException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.ArrayDeque;
import java.util.Optional;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * An enabled datagram endpoint with all that it needs: its place in a domain, address vector, completion queues and registered
 * buffers. Worker's thread only. Nothing that it hands out may be used after {@link #close}.
 */
public final class FabricEndpoint {
    /**
     * What to open. The provider and the memlock limit may lower the sizes.
     *
     * @param port 0 for any
     * @param waitable whether to ask for a descriptor to sleep on, which may cost something for each packet
     */
    public record Request(
            String provider,
            String device,
            int port,
            int maxPayload,
            int sendDepth,
            int receiveDepth,
            boolean waitable) {}

    private static final Logger LOG = LoggerFactory.getLogger(FabricEndpoint.class);

    private final Libfabric library;
    private final boolean isUsnic;
    private final Domain domain;
    // Newest first, which is the order of closing.
    private final ArrayDeque<Fid> objects = new ArrayDeque<>();
    private final long lockedBytes;
    private final Memory waitList = new Memory(Long.BYTES);
    private final long waitListAddress = Pointer.nativeValue(waitList);
    private final long fabricAddress;
    private final int maxPayload;
    private final OptionalInt waitDescriptor;
    private final InetSocketAddress name;
    private final DataCalls calls;
    private final AddressVector addresses;
    private final SendQueue sends;
    private final ReceiveQueue receives;
    private @Nullable Region memory;

    /** Opens an endpoint, and posts its receive buffers. */
    public static FabricEndpoint open(Libfabric library, Request request) throws IOException {
        return request.provider().equals(Libfabric.USNIC)
                ? ControlThread.call(() -> openHere(library, request))
                : openHere(library, request);
    }

    private static FabricEndpoint openHere(Libfabric library, Request request) throws IOException {
        return library.withInfos(request.provider(), infos -> {
            for (Pointer info : infos) {
                if (Offer.read(info).device().equals(request.device())) {
                    return new FabricEndpoint(library, request, info);
                }
            }
            throw new IOException("the " + request.provider() + " provider no longer offers " + request.device());
        });
    }

    private FabricEndpoint(Libfabric library, Request request, Pointer info) throws IOException {
        this.library = library;
        isUsnic = request.provider().equals(Libfabric.USNIC);
        Offer offer = Offer.read(info);
        maxPayload = Math.min(offer.maxPayload(), request.maxPayload());
        Depths depths = new Depths(
                Math.min(offer.sendDepth(), request.sendDepth()),
                Math.min(offer.receiveDepth(), request.receiveDepth()));
        if (isUsnic) {
            depths = withinMemlock(depths, offer, maxPayload);
            depths.sizeRings(info);
        }
        int sendDepth = depths.send();
        int receiveDepth = depths.receive();
        Structs.write(new InetSocketAddress(offer.address(), request.port()), info.getPointer(FI_INFO__SRC_ADDR));
        // A usNIC reaches only registered memory, whichever bit its provider's release uses to say so.
        boolean registers = isUsnic || offer.needsRegistration();
        domain = Domain.join(library, info, isUsnic);
        lockedBytes = registers ? depths.lockedBytes(offer.prefix(), maxPayload) : 0;
        LockedMemory.count(lockedBytes);
        try {
            Fid vector = keep(domain.openVector(0));
            fabricAddress = domain.fabric.address();
            addresses = new AddressVector(vector, domain, isUsnic);

            int sendSize = Slots.size(sendDepth, offer.prefix(), maxPayload);
            int receiveSize = Slots.size(receiveDepth, offer.prefix(), maxPayload);
            Region region = Region.allocate(sendSize + receiveSize);
            memory = region;
            long descriptor = registers ? register(region) : 0;

            // Only receives need wake the worker: sends are collected when their slots are wanted.
            Fid sent = keep(openQueue(domain.fid, sendDepth, FI_WAIT_NONE));
            Optional<Fid> waitable =
                    request.waitable() ? openWaitableQueue(domain.fid, receiveDepth) : Optional.empty();
            Fid received =
                    keep(waitable.isPresent() ? waitable.get() : openQueue(domain.fid, receiveDepth, FI_WAIT_NONE));
            Fid endpoint = keep(domain.fid.open("fi_endpoint", FID_DOMAIN__OPS, FI_OPS_DOMAIN__ENDPOINT, info));
            endpoint.bind(vector, 0);
            // The usnic provider makes a completion queue's ring as it is bound, and the other rings at the end.
            checkLocking(endpoint.tryBind(sent, FI_SEND), "fi_ep_bind");
            checkLocking(endpoint.tryBind(received, FI_RECV), "fi_ep_bind");
            enable(endpoint);
            name = nameOf(endpoint);
            waitDescriptor = waitable.isPresent() ? descriptorOf(received) : OptionalInt.empty();
            waitList.setLong(0, received.address());

            calls = new DataCalls(
                    endpoint.function(FID_EP__MSG, FI_OPS_MSG__SEND),
                    endpoint.function(FID_EP__MSG, FI_OPS_MSG__RECV),
                    sent.function(FID_CQ__OPS, FI_OPS_CQ__READ),
                    received.function(FID_CQ__OPS, FI_OPS_CQ__READ),
                    domain.fabric.function(FID_FABRIC__OPS, FI_OPS_FABRIC__TRYWAIT));
            Slots sendSlots = new Slots(region.buffer(), region.address(), sendDepth, offer.prefix(), maxPayload);
            Slots receiveSlots = new Slots(
                    region.buffer().slice(sendSize, receiveSize),
                    region.address() + sendSize,
                    receiveDepth,
                    offer.prefix(),
                    maxPayload);
            sends = new SendQueue(calls, sendSlots, sent, endpoint.address(), descriptor);
            receives = new ReceiveQueue(calls, receiveSlots, received, endpoint.address(), descriptor);
            receives.replenish();
        } catch (IOException | RuntimeException e) {
            closeObjects();
            releaseBuffers();
            throw e;
        }
    }

    /** Returns the address and port at which peers reach it. */
    public InetSocketAddress name() {
        return name;
    }

    public int maxPayload() {
        return maxPayload;
    }

    public AddressVector addresses() {
        return addresses;
    }

    public SendQueue sends() {
        return sends;
    }

    public ReceiveQueue receives() {
        return receives;
    }

    /** Returns the descriptor that a packet makes readable after {@link #tryWait}, if the device has interrupts. */
    public OptionalInt waitDescriptor() {
        return waitDescriptor;
    }

    /** Returns whether it is safe to sleep on {@link #waitDescriptor}. */
    public boolean tryWait() throws IOException {
        int result = calls.tryWait(fabricAddress, waitListAddress);
        if (result < 0 && result != -FI_EAGAIN) {
            throw library.failure("fi_trywait", result);
        }
        return result == 0;
    }

    /** Stops the endpoint and frees its port. Lent buffers stay readable until {@link #releaseBuffers}. Call it once. */
    public void close() {
        if (isUsnic) {
            ControlThread.run(this::closeObjects);
        } else {
            closeObjects();
        }
    }

    /** Unmaps the buffers, after {@link #close}. */
    public void releaseBuffers() {
        if (memory != null) {
            memory.close();
        }
    }

    private void closeObjects() {
        for (Fid user : objects) {
            if (!user.close()) {
                memory = null; // The adapter may still write there, so it is never unmapped.
            }
        }
        LockedMemory.count(-lockedBytes);
        domain.leave();
    }

    private Fid keep(Fid opened) {
        objects.push(opened);
        return opened;
    }

    private static Depths withinMemlock(Depths wanted, Offer offer, int maxPayload) throws IOException {
        Depths depths = wanted.within(LockedMemory.share(), offer.prefix(), maxPayload);
        if (!depths.equals(wanted)) {
            LOG.info(
                    "An endpoint on {} has {} receive buffers instead of {}, to stay within the memlock limit (ulimit -l)",
                    offer.device(),
                    depths.receive(),
                    wanted.receive());
        }
        return depths;
    }

    private static Fid openQueue(Fid domain, int depth, int waitObject) throws IOException {
        Memory attributes = Structs.zeroed();
        attributes.setLong(FI_CQ_ATTR__SIZE, depth + 1L);
        attributes.setInt(FI_CQ_ATTR__FORMAT, FI_CQ_FORMAT_MSG);
        attributes.setInt(FI_CQ_ATTR__WAIT_OBJ, waitObject);
        return domain.open("fi_cq_open", FID_DOMAIN__OPS, FI_OPS_DOMAIN__CQ_OPEN, attributes);
    }

    private static Optional<Fid> openWaitableQueue(Fid domain, int depth) {
        try {
            return Optional.of(openQueue(domain, depth, FI_WAIT_FD));
        } catch (IOException e) {
            LOG.debug("The device cannot wake a sleeping worker, which will poll it instead: {}", e.getMessage());
            return Optional.empty();
        }
    }

    /** Returns the descriptor that sends and receives pass for this memory. */
    private long register(Region region) throws IOException {
        PointerByReference registered = new PointerByReference();
        long size = region.size();
        int result = domain.fid.call(
                FID_DOMAIN__MR,
                FI_OPS_MR__REG,
                region.address(),
                size,
                FI_SEND | FI_RECV,
                0L,
                0L,
                0L,
                registered,
                null);
        checkLocking(result, "fi_mr_reg");
        return keep(new Fid(library, registered.getValue())).pointer().getLong(FID_MR__MEM_DESC);
    }

    private void enable(Fid endpoint) throws IOException {
        int result = endpoint.call(FID__OPS, FI_OPS__CONTROL, FI_ENABLE, null);
        if (isUsnic && LockedMemory.isShortage(result)) {
            // The driver has one error number for both shortages.
            String remedy = "give the vNIC more usNICs (virtual functions), or use fewer workers or processes";
            LockedMemory.checkLimit(result, "fi_enable", lockedBytes, remedy);
            throw new TransportException(
                    domain.device + " has no room for another endpoint (fi_enable: " + library.describe(result) + ")",
                    remedy);
        }
        library.check(result, "fi_enable");
    }

    private void checkLocking(int result, String call) throws IOException {
        if (lockedBytes > 0) {
            LockedMemory.checkLimit(result, call, lockedBytes, "");
        }
        library.check(result, call);
    }

    private InetSocketAddress nameOf(Fid endpoint) throws IOException {
        try (Memory address = Structs.zeroed()) {
            library.check(
                    endpoint.call(FID_EP__CM, FI_OPS_CM__GETNAME, address, new LongByReference(SIZEOF_SOCKADDR_IN)),
                    "fi_getname");
            return Structs.readSocketAddress(address);
        }
    }

    /** The usnic provider has the descriptor only once the queue is bound. */
    private OptionalInt descriptorOf(Fid queue) throws IOException {
        IntByReference descriptor = new IntByReference();
        library.check(queue.call(FID__OPS, FI_OPS__CONTROL, FI_GETWAIT, descriptor), "fi_control(FI_GETWAIT)");
        return OptionalInt.of(descriptor.getValue());
    }
}
