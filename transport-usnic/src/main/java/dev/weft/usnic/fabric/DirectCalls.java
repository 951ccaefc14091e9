package dev.weft.usnic.fabric;

import dev.weft.linux.HotCalls;
import java.lang.constant.ConstantDescs;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.util.Map;
import java.util.Objects;

/** The template that {@link DataCalls#bind} copies, with the functions' addresses as class data. It is never used itself. */
final class DirectCalls extends DataCalls {
    private static final MethodHandle SEND = handle("fiSend");
    private static final MethodHandle RECEIVE = handle("fiRecv");
    private static final MethodHandle READ_SENT = handle("fiCqReadSent");
    private static final MethodHandle READ_RECEIVED = handle("fiCqReadReceived");

    @Override
    long send(long endpoint, long buffer, long length, long descriptor, long destination, long context) {
        try {
            return (long) SEND.invokeExact(endpoint, buffer, length, descriptor, destination, context);
        } catch (Throwable e) {
            throw HotCalls.unchecked(e);
        }
    }

    @Override
    long receive(long endpoint, long buffer, long length, long descriptor, long context) {
        try {
            return (long) RECEIVE.invokeExact(endpoint, buffer, length, descriptor, Abi.FI_ADDR_UNSPEC, context);
        } catch (Throwable e) {
            throw HotCalls.unchecked(e);
        }
    }

    @Override
    long readSent(long queue, long entries, long count) {
        try {
            return (long) READ_SENT.invokeExact(queue, entries, count);
        } catch (Throwable e) {
            throw HotCalls.unchecked(e);
        }
    }

    @Override
    long readReceived(long queue, long entries, long count) {
        try {
            return (long) READ_RECEIVED.invokeExact(queue, entries, count);
        } catch (Throwable e) {
            throw HotCalls.unchecked(e);
        }
    }

    @Override
    int tryWait(long fabric, long objects) {
        return fiTrywait(fabric, objects, 1);
    }

    private static MethodHandle handle(String name) {
        MethodHandles.Lookup copy = MethodHandles.lookup();
        try {
            Map<?, ?> functions = MethodHandles.classData(copy, ConstantDescs.DEFAULT_NAME, Map.class);
            return HotCalls.toAddress(copy, name, (Long) Objects.requireNonNull(functions.get(name)));
        } catch (IllegalAccessException e) {
            throw new LinkageError("a class cannot read its own data", e);
        }
    }

    static native long fiSend(long ep, long buffer, long length, long descriptor, long peer, long context);

    static native long fiRecv(long ep, long buffer, long length, long descriptor, long peer, long context);

    static native long fiCqReadSent(long queue, long entries, long count);

    static native long fiCqReadReceived(long queue, long entries, long count);

    private static native int fiTrywait(long fabric, long objects, int count);
}
