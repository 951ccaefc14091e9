package dev.weft.usnic.fabric;

import static dev.weft.usnic.fabric.Abi.*;

import com.sun.jna.Memory;
import com.sun.jna.Pointer;
import com.sun.jna.ptr.IntByReference;
import com.sun.jna.ptr.LongByReference;
import com.sun.jna.ptr.PointerByReference;
import dev.weft.linux.Libc;
import dev.weft.linux.Region;
import dev.weft.spi.TransportException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.ArrayDeque;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * An enabled datagram endpoint with all that it needs: fabric, domain, address vector, completion queues and registered
 * buffers. Worker's thread only. Nothing that it hands out may be used after {@link #close}.
 */
public final class FabricEndpoint {
    /**
     * What to open. The provider may lower the sizes.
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
    private final Executor control;
    // Both newest first, which is the order of closing.
    private final ArrayDeque<Fid> foundation = new ArrayDeque<>();
    private final ArrayDeque<Fid> memoryUsers = new ArrayDeque<>();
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
        boolean isUsnic = request.provider().equals(Libfabric.USNIC);
        control = isUsnic ? ControlThread.EXECUTOR : Runnable::run;
        Offer offer = Offer.read(info);
        maxPayload = Math.min(offer.maxPayload(), request.maxPayload());
        int sendDepth = Math.min(offer.sendDepth(), request.sendDepth());
        int receiveDepth = Math.min(offer.receiveDepth(), request.receiveDepth());
        Structs.write(new InetSocketAddress(offer.address(), request.port()), info.getPointer(FI_INFO__SRC_ADDR));
        try {
            Fid fabric = keep(foundation, library.openFabric(info));
            Fid domain = keep(foundation, fabric.open("fi_domain", FID_FABRIC__OPS, FI_OPS_FABRIC__DOMAIN, info));
            Fid vector = keep(foundation, openVector(domain, info));
            fabricAddress = fabric.address();
            addresses = new AddressVector(vector, offer.device(), isUsnic, control);

            int sendSize = Slots.size(sendDepth, offer.prefix(), maxPayload);
            int receiveSize = Slots.size(receiveDepth, offer.prefix(), maxPayload);
            Region region = Region.allocate(sendSize + receiveSize);
            memory = region;
            // A usNIC reaches only registered memory, whichever bit its provider's release uses to say so.
            long descriptor = isUsnic || offer.needsRegistration() ? register(domain, region) : 0;

            // Only receives need wake the worker: sends are collected when their slots are wanted.
            Fid sent = keep(memoryUsers, openQueue(domain, sendDepth, FI_WAIT_NONE));
            Optional<Fid> waitable = request.waitable() ? openWaitableQueue(domain, receiveDepth) : Optional.empty();
            Fid received = keep(
                    memoryUsers, waitable.isPresent() ? waitable.get() : openQueue(domain, receiveDepth, FI_WAIT_NONE));
            Fid endpoint =
                    keep(memoryUsers, domain.open("fi_endpoint", FID_DOMAIN__OPS, FI_OPS_DOMAIN__ENDPOINT, info));
            endpoint.bind(vector, 0);
            endpoint.bind(sent, FI_SEND);
            endpoint.bind(received, FI_RECV);
            library.check(endpoint.call(FID__OPS, FI_OPS__CONTROL, FI_ENABLE, null), "fi_enable");
            name = nameOf(endpoint);
            waitDescriptor = waitable.isPresent() ? descriptorOf(received) : OptionalInt.empty();
            waitList.setLong(0, received.address());

            calls = DataCalls.bind(Map.of(
                    "fiSend", endpoint.function(FID_EP__MSG, FI_OPS_MSG__SEND),
                    "fiRecv", endpoint.function(FID_EP__MSG, FI_OPS_MSG__RECV),
                    "fiCqReadSent", sent.function(FID_CQ__OPS, FI_OPS_CQ__READ),
                    "fiCqReadReceived", received.function(FID_CQ__OPS, FI_OPS_CQ__READ),
                    "fiTrywait", fabric.function(FID_FABRIC__OPS, FI_OPS_FABRIC__TRYWAIT)));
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
        addresses.abandon();
        closeObjects();
    }

    /** Unmaps the buffers, after {@link #close}. */
    public void releaseBuffers() {
        if (memory != null) {
            memory.close();
        }
    }

    private void closeObjects() {
        for (Fid user : memoryUsers) {
            if (!user.close()) {
                memory = null; // The adapter may still write there, so it is never unmapped.
            }
        }
        control.execute(() -> foundation.forEach(Fid::close));
    }

    private static Fid keep(ArrayDeque<Fid> stack, Fid opened) {
        stack.push(opened);
        return opened;
    }

    private static Fid openVector(Fid domain, Pointer info) throws IOException {
        Memory attributes = Structs.zeroed();
        attributes.setInt(
                FI_AV_ATTR__TYPE, info.getPointer(FI_INFO__DOMAIN_ATTR).getInt(FI_DOMAIN_ATTR__AV_TYPE));
        return domain.open("fi_av_open", FID_DOMAIN__OPS, FI_OPS_DOMAIN__AV_OPEN, attributes);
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
    private long register(Fid domain, Region region) throws IOException {
        PointerByReference registered = new PointerByReference();
        long size = region.size();
        int result = domain.call(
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
        long limit = Libc.softLimit(Libc.RLIMIT_MEMLOCK);
        if ((result == -FI_ENOMEM || result == -FI_EPERM) && limit != Long.MAX_VALUE) {
            throw new TransportException(
                    "cannot register " + (size + 1023) / 1024 + " KiB of buffers, with a memlock limit of "
                            + limit / 1024 + " KiB for the whole process",
                    "raise the limit (ulimit -l, or LimitMEMLOCK in systemd), or lower usnic.receive-depth and"
                            + " usnic.send-depth");
        }
        library.check(result, "fi_mr_reg");
        return keep(memoryUsers, new Fid(library, registered.getValue()))
                .pointer()
                .getLong(FID_MR__MEM_DESC);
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
