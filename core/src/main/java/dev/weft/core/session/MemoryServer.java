package dev.weft.core.session;

import dev.weft.Access;
import dev.weft.ErrorCode;
import dev.weft.Message;
import dev.weft.Part;
import dev.weft.WeftException;
import dev.weft.core.link.Channel;
import dev.weft.core.memory.ApplicationBuffers;
import dev.weft.core.memory.Atomics;
import dev.weft.core.memory.Span;
import dev.weft.core.wire.OperationRecords;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Carries out the peer's gets, puts and atomics, on the worker and without the application. */
final class MemoryServer {
    private final Regions regions;
    private final ServedSlots slots;
    private final Outbox outbox;
    private final InboundPayloads inbound;
    private final OutboundPayloads outbound;
    private final MutableCounters counters;
    private final byte[] number = new byte[Long.BYTES];

    MemoryServer(
            Regions regions,
            ServedSlots slots,
            Outbox outbox,
            InboundPayloads inbound,
            OutboundPayloads outbound,
            MutableCounters counters) {
        this.regions = regions;
        this.slots = slots;
        this.outbox = outbox;
        this.inbound = inbound;
        this.outbound = outbound;
        this.counters = counters;
    }

    /** Takes a request; {@code rest} is its record after the key and the offset. */
    void onAccess(long head, long key, long offset, MessageView rest, @Nullable Announcement large) {
        int slot = OperationRecords.slotOf(head);
        int kind = OperationRecords.kindOf(head);
        counters.messagesReceived++;
        try {
            if (large != null) {
                new LargePut(slot, checked(key, offset, large.size(), Access.WRITE), offset, large).start();
            } else if (kind == OperationRecords.GET) {
                get(slot, key, offset, (int) head);
            } else if (kind == OperationRecords.PUT) {
                put(slot, key, offset, rest);
            } else {
                update(slot, kind, checked(key, offset, Long.BYTES, Access.READ_WRITE), offset, rest);
            }
        } catch (WeftException refusal) {
            if (refusal.code() != ErrorCode.ACCESS_DENIED && refusal.code() != ErrorCode.BAD_BUFFER) {
                throw refusal;
            }
            if (large != null) {
                inbound.refuse(large);
            }
            outbox.answer(slots.failure(slot, ErrorCode.ACCESS_DENIED, Channel.describe(refusal)));
        }
    }

    private void get(int slot, long key, long offset, int length) {
        OperationRecord reply = slots.reply(slot);
        if (length <= OperationRecords.MAX_INLINE) {
            Span memory = regions.find(key, offset, length, Access.READ).memory();
            if (length > 0 && memory.runAt(offset) >= length) {
                outbox.inline(reply, memory.segmentAt(offset), memory.indexOf(offset), length);
            } else {
                List<Part> parts = Arrays.stream(memory.slices(offset, length))
                        .map(Part::of)
                        .toList();
                outbox.inline(reply, new Gathered(parts), 0, length);
            }
            outbox.answer(reply);
            return;
        }
        SharedRegion region = checked(key, offset, length, Access.READ);
        OutboundPayload payload = outbox.lend(reply, region.memory().slices(offset, length), length, true);
        Runnable stop = () -> withdraw(slot, payload);
        region.addUser(stop);
        payload.whenReleased(() -> region.removeUser(stop));
        outbox.answer(reply);
    }

    private void withdraw(int slot, OutboundPayload payload) {
        outbound.end(payload);
        OperationRecord note = new OperationRecord(OperationRecords.WITHDRAW, payload.transfer.id);
        note.slot = slot;
        outbox.answer(note);
    }

    private void put(int slot, long key, long offset, MessageView bytes) {
        int length = bytes.size();
        Span memory = regions.find(key, offset, length, Access.WRITE).memory();
        for (int done = 0; done < length; ) {
            long at = offset + done;
            int count = Math.min(memory.runAt(at), length - done);
            bytes.writeTo(done, memory.segmentAt(at), memory.indexOf(at), count);
            done += count;
        }
        counters.bytesReceived += length;
        outbox.answer(slots.reply(slot));
    }

    private void update(int slot, int kind, SharedRegion region, long offset, Message operands) {
        ByteBuffer segment = region.memory().segmentAt(offset);
        int index = region.memory().indexOf(offset);
        if (segment.alignmentOffset(index, Long.BYTES) != 0) {
            throw Regions.denied("the address of offset " + offset + " is not a multiple of 8");
        }
        Atomics atomics = region.atomics;
        long before = kind == OperationRecords.FETCH_ADD
                ? atomics.getAndAdd(segment, index, operands.getLong(0))
                : atomics.compareAndExchange(segment, index, operands.getLong(0), operands.getLong(Long.BYTES));
        ByteBuffer.wrap(number).putLong(before);
        OperationRecord reply = slots.reply(slot);
        outbox.inline(reply, number, 0, number.length);
        outbox.answer(reply);
    }

    /** Like {@link Regions#find}, and also makes sure that the range, which is not empty, is still mapped. */
    private SharedRegion checked(long key, long offset, int length, Access needed) {
        SharedRegion region = regions.find(key, offset, length, needed);
        long last = offset + length - 1;
        ApplicationBuffers.check(
                region.memory().segmentAt(last), region.memory().indexOf(last));
        return region;
    }

    private final class LargePut {
        private final int slot;
        private final SharedRegion region;
        private final InboundPayload payload;
        private final Runnable stop = this::stop;

        LargePut(int slot, SharedRegion region, long offset, Announcement announced) {
            this.slot = slot;
            this.region = region;
            this.payload =
                    inbound.addPlaced(announced, region.memory().slices(offset, announced.size()), this::complete);
        }

        void start() {
            slots.occupy(slot, () -> {});
            region.addUser(stop);
        }

        private void complete() {
            counters.bytesReceived += payload.transfer.size;
            end(slots.reply(slot));
        }

        private void stop() {
            end(slots.failure(slot, ErrorCode.ACCESS_DENIED, "the region was closed during the put"));
        }

        private void end(OperationRecord answer) {
            inbound.remove(payload);
            outbox.answer(answer);
            region.removeUser(stop);
        }
    }
}
