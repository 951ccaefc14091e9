package dev.weft.usnic.fabric;

import dev.weft.linux.HotCall;

/** A provider's data-path functions. They allocate nothing, and take addresses as numbers. */
final class DataCalls {
    private final HotCall send;
    private final HotCall receive;
    private final HotCall readSent;
    private final HotCall readReceived;
    private final HotCall tryWait;

    /** Takes the functions' addresses. */
    DataCalls(long send, long receive, long readSent, long readReceived, long tryWait) {
        this.send = HotCall.at(send);
        this.receive = HotCall.at(receive);
        this.readSent = HotCall.at(readSent);
        this.readReceived = HotCall.at(readReceived);
        this.tryWait = HotCall.at(tryWait);
    }

    long send(long endpoint, long buffer, long length, long descriptor, long destination, long context) {
        return send.call(endpoint, buffer, length, descriptor, destination, context);
    }

    long receive(long endpoint, long buffer, long length, long descriptor, long context) {
        return receive.call(endpoint, buffer, length, descriptor, Abi.FI_ADDR_UNSPEC, context);
    }

    long readSent(long queue, long entries, long count) {
        return readSent.call(queue, entries, count);
    }

    long readReceived(long queue, long entries, long count) {
        return readReceived.call(queue, entries, count);
    }

    int tryWait(long fabric, long objects) {
        return (int) tryWait.call(fabric, objects, 1);
    }
}
