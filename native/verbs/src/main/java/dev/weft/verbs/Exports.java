package dev.weft.verbs;

import dev.weft.linux.Bindings;
import dev.weft.linux.ColdCall;
import dev.weft.linux.HotCall;

/** The functions that the library exports. Pointers are longs. */
final class Exports {
    private final ColdCall forkInit;
    private final ColdCall getDeviceList;
    private final ColdCall freeDeviceList;
    private final ColdCall getDeviceName;
    private final ColdCall openDevice;
    private final ColdCall closeDevice;
    private final ColdCall queryDevice;
    private final ColdCall queryPort;
    private final HotCall getAsyncEvent;
    private final ColdCall ackAsyncEvent;
    private final ColdCall allocPd;
    private final ColdCall deallocPd;
    private final ColdCall regMr;
    private final ColdCall deregMr;
    private final ColdCall createCompChannel;
    private final ColdCall destroyCompChannel;
    private final ColdCall createCq;
    private final ColdCall destroyCq;
    private final HotCall getCqEvent;
    private final ColdCall ackCqEvents;
    private final ColdCall createQp;
    private final ColdCall modifyQp;
    private final ColdCall destroyQp;
    private final ColdCall createAh;
    private final ColdCall destroyAh;

    /** Throws {@link UnsatisfiedLinkError} if the library or a function is missing. */
    Exports(String library) {
        forkInit = ColdCall.at(Bindings.address(library, "ibv_fork_init"));
        getDeviceList = ColdCall.at(Bindings.address(library, "ibv_get_device_list"));
        freeDeviceList = ColdCall.at(Bindings.address(library, "ibv_free_device_list"));
        getDeviceName = ColdCall.at(Bindings.address(library, "ibv_get_device_name"));
        openDevice = ColdCall.at(Bindings.address(library, "ibv_open_device"));
        closeDevice = ColdCall.at(Bindings.address(library, "ibv_close_device"));
        queryDevice = ColdCall.at(Bindings.address(library, "ibv_query_device"));
        queryPort = ColdCall.at(Bindings.address(library, "ibv_query_port"));
        getAsyncEvent = HotCall.at(Bindings.address(library, "ibv_get_async_event"));
        ackAsyncEvent = ColdCall.at(Bindings.address(library, "ibv_ack_async_event"));
        allocPd = ColdCall.at(Bindings.address(library, "ibv_alloc_pd"));
        deallocPd = ColdCall.at(Bindings.address(library, "ibv_dealloc_pd"));
        regMr = ColdCall.at(Bindings.address(library, "ibv_reg_mr"));
        deregMr = ColdCall.at(Bindings.address(library, "ibv_dereg_mr"));
        createCompChannel = ColdCall.at(Bindings.address(library, "ibv_create_comp_channel"));
        destroyCompChannel = ColdCall.at(Bindings.address(library, "ibv_destroy_comp_channel"));
        createCq = ColdCall.at(Bindings.address(library, "ibv_create_cq"));
        destroyCq = ColdCall.at(Bindings.address(library, "ibv_destroy_cq"));
        getCqEvent = HotCall.at(Bindings.address(library, "ibv_get_cq_event"));
        ackCqEvents = ColdCall.at(Bindings.address(library, "ibv_ack_cq_events"));
        createQp = ColdCall.at(Bindings.address(library, "ibv_create_qp"));
        modifyQp = ColdCall.at(Bindings.address(library, "ibv_modify_qp"));
        destroyQp = ColdCall.at(Bindings.address(library, "ibv_destroy_qp"));
        createAh = ColdCall.at(Bindings.address(library, "ibv_create_ah"));
        destroyAh = ColdCall.at(Bindings.address(library, "ibv_destroy_ah"));
    }

    int ibv_fork_init() {
        return forkInit.forInt();
    }

    long ibv_get_device_list(long count) {
        return getDeviceList.forLong(count);
    }

    void ibv_free_device_list(long list) {
        freeDeviceList.run(list);
    }

    String ibv_get_device_name(long device) {
        return getDeviceName.forString(device);
    }

    long ibv_open_device(long device) {
        return openDevice.forLong(device);
    }

    int ibv_close_device(long context) {
        return closeDevice.forInt(context);
    }

    int ibv_query_device(long context, long attributes) {
        return queryDevice.forInt(context, attributes);
    }

    int ibv_query_port(long context, int port, long attributes) {
        return queryPort.forInt(context, port, attributes);
    }

    int ibv_get_async_event(long context, long event) {
        return (int) getAsyncEvent.call(context, event);
    }

    void ibv_ack_async_event(long event) {
        ackAsyncEvent.run(event);
    }

    long ibv_alloc_pd(long context) {
        return allocPd.forLong(context);
    }

    int ibv_dealloc_pd(long domain) {
        return deallocPd.forInt(domain);
    }

    long ibv_reg_mr(long domain, long address, long length, int access) {
        return regMr.forLong(domain, address, length, access);
    }

    int ibv_dereg_mr(long region) {
        return deregMr.forInt(region);
    }

    long ibv_create_comp_channel(long context) {
        return createCompChannel.forLong(context);
    }

    int ibv_destroy_comp_channel(long channel) {
        return destroyCompChannel.forInt(channel);
    }

    long ibv_create_cq(long context, int entries, long userData, long channel, int vector) {
        return createCq.forLong(context, entries, userData, channel, vector);
    }

    int ibv_destroy_cq(long queue) {
        return destroyCq.forInt(queue);
    }

    int ibv_get_cq_event(long channel, long queue, long userData) {
        return (int) getCqEvent.call(channel, queue, userData);
    }

    void ibv_ack_cq_events(long queue, int count) {
        ackCqEvents.run(queue, count);
    }

    long ibv_create_qp(long domain, long attributes) {
        return createQp.forLong(domain, attributes);
    }

    int ibv_modify_qp(long pair, long attributes, int mask) {
        return modifyQp.forInt(pair, attributes, mask);
    }

    int ibv_destroy_qp(long pair) {
        return destroyQp.forInt(pair);
    }

    long ibv_create_ah(long domain, long attributes) {
        return createAh.forLong(domain, attributes);
    }

    int ibv_destroy_ah(long handle) {
        return destroyAh.forInt(handle);
    }
}
