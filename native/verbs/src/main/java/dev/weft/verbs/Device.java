package dev.weft.verbs;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** An open adapter. */
public final class Device extends Resource {
    final DriverCalls driver;
    final CallCounts calls = new CallCounts();
    private final String name;

    Device(Verbs verbs, String name, long context) {
        super(verbs, context);
        this.name = name;
        driver = new DriverCalls(context);
        verbs.makeNonBlocking(eventDescriptor());
    }

    /** Returns the name, such as {@code mlx5_0}. */
    public String name() {
        return name;
    }

    /** Returns the live counts of this device's data-path calls. */
    public CallCounts calls() {
        return calls;
    }

    /** Asks for the device's limits and capabilities. */
    public DeviceAttributes attributes() throws VerbsException {
        Struct result = Struct.scratch();
        verbs.check(verbs.exports.ibv_query_device(pointer(), result.address), "ibv_query_device");
        ByteBuffer bytes = result.bytes;
        return new DeviceAttributes(
                bytes.getInt(Abi.DEVICE_VENDOR_ID),
                bytes.getInt(Abi.DEVICE_CAP_FLAGS),
                Byte.toUnsignedInt(bytes.get(Abi.DEVICE_PORT_COUNT)),
                bytes.getInt(Abi.DEVICE_MAX_QP_WR),
                bytes.getInt(Abi.DEVICE_MAX_CQE),
                Math.min(bytes.getInt(Abi.DEVICE_MAX_QP_RD_ATOM), bytes.getInt(Abi.DEVICE_MAX_QP_INIT_RD_ATOM)));
    }

    /** Asks for the state of a port; they are numbered from 1. */
    public PortAttributes port(int port) throws VerbsException {
        Struct result = Struct.scratch();
        verbs.check(verbs.exports.ibv_query_port(pointer(), port, result.address), "ibv_query_port");
        ByteBuffer bytes = result.bytes;
        return new PortAttributes(
                bytes.getInt(Abi.PORT_STATE) == Abi.PORT_ACTIVE,
                bytes.get(Abi.PORT_LINK_LAYER) == Abi.LINK_LAYER_ETHERNET,
                128 << bytes.getInt(Abi.PORT_ACTIVE_MTU),
                (bytes.get(Abi.PORT_FLAGS) & Abi.QPF_GRH_REQUIRED) != 0);
    }

    /** Makes a protection domain. */
    public ProtectionDomain createProtectionDomain() throws VerbsException {
        return make(
                parents ->
                        new ProtectionDomain(this, verbs.made(verbs.exports.ibv_alloc_pd(pointer()), "ibv_alloc_pd")),
                this);
    }

    /** Makes a queue of at least {@code entries}, with a channel of its own. One poll takes at most {@code batch}. */
    public CompletionQueue createCompletionQueue(int entries, int batch) throws VerbsException {
        return make(parents -> CompletionQueue.create(this, entries, batch), this);
    }

    /** Returns the descriptor that is readable while {@link #nextEvent} has something. */
    public int eventDescriptor() {
        return Struct.intAt(pointer() + Abi.CONTEXT_ASYNC_FD);
    }

    /** Takes and acknowledges the next asynchronous event, or returns null if there is none. Never blocks. */
    public @Nullable AsyncEvent nextEvent() {
        Struct event = Struct.scratch();
        if (verbs.exports.ibv_get_async_event(pointer(), event.address) != 0) {
            return null;
        }
        AsyncEvent.Type type = AsyncEvent.Type.of(event.bytes.getInt(Abi.EVENT_TYPE));
        int number = switch (type.subject()) {
            case QUEUE_PAIR -> Struct.intAt(event.bytes.getLong(Abi.EVENT_ELEMENT) + Abi.QP_NUM);
            case PORT -> event.bytes.getInt(Abi.EVENT_ELEMENT);
            case OTHER -> 0;
        };
        verbs.exports.ibv_ack_async_event(event.address);
        return new AsyncEvent(type, number);
    }

    void requireWindowCalls() throws VerbsException {
        if (!driver.hasWindows()) {
            throw verbs.failure("ibv_alloc_mw", VerbsException.EOPNOTSUPP);
        }
    }

    void requireFlowCalls() throws VerbsException {
        if (!driver.hasFlows()) {
            throw verbs.failure("ibv_create_flow", VerbsException.EOPNOTSUPP);
        }
    }

    @Override
    void destroy(long pointer) {
        // The context is freed whatever the result.
        verbs.exports.ibv_close_device(pointer);
    }
}
