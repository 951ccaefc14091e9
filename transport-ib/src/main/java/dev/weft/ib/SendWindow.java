package dev.weft.ib;

import dev.weft.Access;
import dev.weft.verbs.MemoryRegion;
import dev.weft.verbs.MemoryWindow;
import dev.weft.verbs.QueuePair;
import dev.weft.verbs.SendBatch;
import dev.weft.verbs.VerbsException;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** The requests in one link's send queue, oldest first, and the shared buffers that its messages hold. */
final class SendWindow {
    /** Hears of each read, write or bind that it added, in their order, once it has succeeded. */
    interface Waiter {
        void onRequestDone() throws IOException;
    }

    private final LinkMemory own;
    private final Share sends;
    private final LinkTable links;
    private final SendBatch batch;
    private final int ownIndex;
    private final Credits credits;
    private final int signalInterval;
    private final int[] held;
    private final @Nullable Waiter[] waiters;

    private long added;
    private long posted;
    private long completed;
    private int unsignalled;
    private boolean needsSignal;

    SendWindow(Adapter adapter, QueuePair pair, LinkMemory own, int depth, int ownIndex, Credits credits) {
        this.own = own;
        this.sends = new Share(adapter, adapter.buffers.sends);
        this.links = adapter.links();
        this.batch = pair.sends();
        this.ownIndex = ownIndex;
        this.credits = credits;
        this.signalInterval = depth / 4;
        this.held = new int[depth];
        this.waiters = new Waiter[depth];
    }

    boolean isEmpty() {
        return added == completed;
    }

    boolean hasFreeSlot() {
        return added - completed < held.length;
    }

    /** Returns whether so much waits for {@link #post} that the adapter should start on it. */
    boolean isWorthPosting() {
        return added - posted >= signalInterval;
    }

    private boolean canNotify() {
        return hasFreeSlot() && credits.allowsMessage();
    }

    /** Returns whether there is room for a message that grants credits or ends the link. */
    boolean canSendLast() {
        return hasFreeSlot() && credits.allowsLastMessage();
    }

    boolean canSend() {
        return canNotify() && sends.room() > 0;
    }

    /** Adds a message without bytes. */
    void notifyPeer(int type) {
        batch.sendWithImmediate(nextId(), own.region, 0, 0, credits.spend(type));
        needsSignal |= type == Tag.BYE;
        record(Share.NONE, null);
    }

    /** Adds the messages that give up or grant credits, and returns whether some must wait. */
    boolean addFlowControl() {
        while (credits.hasSurplus() && canNotify()) {
            notifyPeer(Tag.IDLE);
        }
        if (credits.owed() > 0 && canSendLast()) {
            notifyPeer(Tag.GRANT);
        }
        return credits.hasSurplus() || credits.owed() > 0;
    }

    /** Adds a message with a copy of as many of the bytes as one holds, and consumes those. */
    void send(ByteBuffer bytes) {
        int length = Math.min(bytes.remaining(), Buffers.MESSAGE_SIZE);
        if (length <= own.slotSize) {
            int offset = own.fillSlot(position(added), bytes, length);
            batch.sendWithImmediate(nextId(), own.region, offset, length, credits.spend(Tag.DATA));
            record(Share.NONE, null);
            return;
        }
        int buffer = sends.takeFilled(bytes, length);
        batch.sendWithImmediate(nextId(), sends.region(buffer), sends.offset(buffer), length, credits.spend(Tag.DATA));
        // Only a completion frees the buffer, and no later request is sure to come.
        needsSignal = true;
        record(buffer, null);
    }

    void read(MemoryRegion into, int offset, int length, long address, int key, Waiter waiter) {
        batch.read(nextId(), into, offset, length, address, key);
        record(Share.NONE, waiter);
    }

    /** Adds a read of one byte, and drops the byte. */
    void probe(long address, int key, Waiter waiter) {
        read(own.region, own.sinkOffset, 1, address, key, waiter);
    }

    void write(MemoryRegion from, int offset, int length, long address, int key, Waiter waiter) {
        batch.write(nextId(), from, offset, length, address, key);
        record(Share.NONE, waiter);
    }

    void bind(MemoryWindow window, int offset, int length, Access access, Waiter waiter) {
        batch.bind(nextId(), window, offset, length, access != Access.WRITE, access != Access.READ);
        record(Share.NONE, waiter);
    }

    private long nextId() {
        return RequestId.of(RequestId.LINK_SEND, ownIndex, (int) added);
    }

    private void record(int buffer, @Nullable Waiter waiter) {
        int at = position(added++);
        held[at] = buffer;
        waiters[at] = waiter;
        if (++unsignalled >= signalInterval || waiter != null) {
            signal();
        }
    }

    private void signal() {
        batch.signalLast();
        unsignalled = 0;
        needsSignal = false;
    }

    void post() throws VerbsException {
        if (needsSignal) {
            signal();
        }
        batch.post();
        posted = added;
    }

    /** Retires the requests up to the one with this number, which all succeeded. */
    void complete(int number) throws IOException {
        long end = completed + (number - (int) completed) + 1;
        links.onRoomFreed();
        while (completed < Math.min(end, posted)) {
            Waiter waiter = retireOldest();
            if (waiter != null) {
                waiter.onRequestDone();
            }
        }
    }

    /** Frees every buffer. Only after the pair has been destroyed. */
    void releaseAll() {
        while (completed < added) {
            retireOldest();
        }
        sends.close();
        links.onRoomFreed();
    }

    private @Nullable Waiter retireOldest() {
        int at = position(completed++);
        sends.give(held[at]);
        Waiter waiter = waiters[at];
        waiters[at] = null;
        return waiter;
    }

    private int position(long request) {
        return (int) (request % held.length);
    }
}
