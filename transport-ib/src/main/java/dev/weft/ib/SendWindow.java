package dev.weft.ib;

import dev.weft.verbs.QueuePair;
import dev.weft.verbs.SendBatch;
import dev.weft.verbs.VerbsException;
import java.io.IOException;
import java.nio.ByteBuffer;

/** The requests in one link's send queue, oldest first, and the shared buffers that they hold. */
final class SendWindow {
    /** Takes the bytes of a finished read. They are lent for the call. */
    interface Reader {
        void onRead(ByteBuffer bytes);
    }

    private static final int NO_BUFFER = -1;

    private final ReadMark mark = new ReadMark();
    private final LinkMemory own;
    private final Share sends;
    private final Share reads;
    private final LinkTable links;
    private final SendBatch batch;
    private final int ownIndex;
    private final Credits credits;
    private final int signalInterval;
    private final int[] held;
    /** 0 for a send. */
    private final int[] readLengths;

    private long added;
    private long posted;
    private long completed;
    private int unsignalled;
    private boolean needsSignal;

    SendWindow(Adapter adapter, QueuePair pair, LinkMemory own, int depth, int ownIndex, Credits credits) {
        this.own = own;
        this.sends = new Share(adapter, adapter.buffers.sends);
        this.reads = new Share(adapter, adapter.buffers.reads);
        this.links = adapter.links();
        this.batch = pair.sends();
        this.ownIndex = ownIndex;
        this.credits = credits;
        this.signalInterval = depth / 4;
        this.held = new int[depth];
        this.readLengths = new int[depth];
    }

    boolean isEmpty() {
        return added == completed;
    }

    private boolean hasFreeSlot() {
        return added - completed < held.length;
    }

    boolean canNotify() {
        return hasFreeSlot() && credits.allowsMessage();
    }

    /** Returns whether there is room for a message that grants credits or ends the link. */
    boolean canSendLast() {
        return hasFreeSlot() && credits.allowsLastMessage();
    }

    boolean canSend() {
        return canNotify() && sends.room() > 0;
    }

    /** Returns the most bytes that the next read can take; 0 if it must wait. */
    int readRoom() {
        return hasFreeSlot() ? reads.room() : 0;
    }

    /** Adds a message without bytes. */
    void notifyPeer(int type) {
        batch.sendWithImmediate(nextId(), own.region, 0, 0, credits.spend(type));
        needsSignal |= type == Tag.BYE;
        record(NO_BUFFER, 0);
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

    /** Adds a message with a copy of the next {@code length} bytes, which it consumes. */
    void send(int type, ByteBuffer bytes, int length) {
        if (length <= own.slotSize) {
            int offset = own.fillSlot(position(added), bytes, length);
            batch.sendWithImmediate(nextId(), own.region, offset, length, credits.spend(type));
            record(NO_BUFFER, 0);
            return;
        }
        int buffer = sends.take();
        sends.fill(buffer, bytes, length);
        batch.sendWithImmediate(nextId(), sends.region(buffer), sends.offset(buffer), length, credits.spend(type));
        // Only a completion frees the buffer, and no later request is sure to come.
        needsSignal = true;
        record(buffer, 0);
    }

    void read(long address, int key, int length) {
        int buffer = reads.take();
        mark.put(reads.memory(buffer), reads.offset(buffer), length);
        batch.read(nextId(), reads.region(buffer), reads.offset(buffer), length, address, key);
        record(buffer, length);
    }

    private long nextId() {
        return RequestId.of(RequestId.LINK_SEND, ownIndex, (int) added);
    }

    private void record(int buffer, int readLength) {
        int at = position(added++);
        held[at] = buffer;
        readLengths[at] = readLength;
        if (++unsignalled >= signalInterval || readLength > 0) {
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

    /** Retires the requests up to the one with this number, which all succeeded, and says if any was a read. */
    boolean complete(int number, Reader reader) throws IOException {
        boolean read = false;
        long end = completed + (number - (int) completed) + 1;
        links.onRoomFreed();
        while (completed < Math.min(end, posted)) {
            int at = position(completed++);
            int buffer = held[at];
            int readLength = readLengths[at];
            if (readLength == 0) {
                release(at);
            } else if (mark.remains(reads.memory(buffer), reads.offset(buffer), readLength)) {
                reads.give(buffer);
                throw new IOException("the driver reported an RDMA read as done, but its last bytes never came");
            } else {
                // The reader may add requests, which reuse this position.
                reader.onRead(reads.view(buffer, readLength));
                reads.give(buffer);
                read = true;
            }
        }
        return read;
    }

    /** Frees every buffer. Only after the pair has been destroyed. */
    void releaseAll() {
        while (completed < added) {
            release(position(completed++));
        }
        sends.close();
        reads.close();
    }

    private void release(int at) {
        if (held[at] == NO_BUFFER) {
            return;
        }
        if (readLengths[at] > 0) {
            reads.give(held[at]);
        } else {
            sends.give(held[at]);
        }
        held[at] = NO_BUFFER;
        links.onRoomFreed();
    }

    private int position(long request) {
        return (int) (request % held.length);
    }
}
