package dev.weft.verbs;

import dev.weft.linux.ColdCall;
import dev.weft.linux.HotCall;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The functions that the headers reach through a driver's tables. Pointers are longs. */
final class DriverCalls {
    private final HotCall pollCq;
    private final HotCall requestNotifyCq;
    private final HotCall postSend;
    private final HotCall postRecv;
    private final @Nullable ColdCall allocMw;
    private final @Nullable ColdCall deallocMw;
    private final @Nullable ColdCall createFlow;
    private final @Nullable ColdCall destroyFlow;

    DriverCalls(long context) {
        pollCq = HotCall.at(Struct.longAt(context + Abi.CONTEXT_POLL_CQ));
        requestNotifyCq = HotCall.at(Struct.longAt(context + Abi.CONTEXT_REQ_NOTIFY_CQ));
        postSend = HotCall.at(Struct.longAt(context + Abi.CONTEXT_POST_SEND));
        postRecv = HotCall.at(Struct.longAt(context + Abi.CONTEXT_POST_RECV));
        allocMw = optional(Struct.longAt(context + Abi.CONTEXT_ALLOC_MW));
        deallocMw = optional(Struct.longAt(context + Abi.CONTEXT_DEALLOC_MW));
        createFlow = optional(ContextExtensions.slot(context, Abi.BEFORE_CONTEXT_CREATE_FLOW));
        destroyFlow = optional(ContextExtensions.slot(context, Abi.BEFORE_CONTEXT_DESTROY_FLOW));
    }

    private static @Nullable ColdCall optional(long address) {
        return address == 0 ? null : ColdCall.at(address);
    }

    boolean hasWindows() {
        return allocMw != null && deallocMw != null;
    }

    boolean hasFlows() {
        return createFlow != null && destroyFlow != null;
    }

    int pollCq(long queue, int most, long completions) {
        return (int) pollCq.call(queue, most, completions);
    }

    int requestNotifyCq(long queue, int solicitedOnly) {
        return (int) requestNotifyCq.call(queue, solicitedOnly);
    }

    int postSend(long pair, long request, long badRequest) {
        return (int) postSend.call(pair, request, badRequest);
    }

    int postRecv(long pair, long request, long badRequest) {
        return (int) postRecv.call(pair, request, badRequest);
    }

    long allocMw(long domain, int type) {
        return Objects.requireNonNull(allocMw).forLong(domain, type);
    }

    int deallocMw(long window) {
        return Objects.requireNonNull(deallocMw).forInt(window);
    }

    long createFlow(long pair, long rule) {
        return Objects.requireNonNull(createFlow).forLong(pair, rule);
    }

    int destroyFlow(long flow) {
        return Objects.requireNonNull(destroyFlow).forInt(flow);
    }
}
