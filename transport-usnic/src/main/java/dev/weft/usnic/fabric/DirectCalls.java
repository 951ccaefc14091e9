package dev.weft.usnic.fabric;

/** The template that {@link DataCalls#bind} copies. This class itself is never bound. */
final class DirectCalls extends DataCalls {
    @Override
    long send(long endpoint, long buffer, long length, long descriptor, long destination, long context) {
        return fiSend(endpoint, buffer, length, descriptor, destination, context);
    }

    @Override
    long receive(long endpoint, long buffer, long length, long descriptor, long context) {
        return fiRecv(endpoint, buffer, length, descriptor, Abi.FI_ADDR_UNSPEC, context);
    }

    @Override
    long readSent(long queue, long entries, long count) {
        return fiCqReadSent(queue, entries, count);
    }

    @Override
    long readReceived(long queue, long entries, long count) {
        return fiCqReadReceived(queue, entries, count);
    }

    @Override
    int tryWait(long fabric, long objects) {
        return fiTrywait(fabric, objects, 1);
    }

    private static native long fiSend(long ep, long buffer, long length, long descriptor, long peer, long context);

    private static native long fiRecv(long ep, long buffer, long length, long descriptor, long peer, long context);

    private static native long fiCqReadSent(long queue, long entries, long count);

    private static native long fiCqReadReceived(long queue, long entries, long count);

    private static native int fiTrywait(long fabric, long objects, int count);
}
