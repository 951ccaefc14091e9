package dev.weft.core.session;

import dev.weft.core.loop.NoInline;
import dev.weft.core.memory.Chunk;
import dev.weft.core.memory.ReceiveBudget;
import dev.weft.core.session.InboundTransfer.Place;
import dev.weft.core.wire.Records;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Turns a session's incoming stream and pieces into messages, in order. A whole small message is delivered from the
 * link's buffer. It acknowledges only what it has delivered or will keep, so that all else can be dropped at any time.
 *
 * <p>Places in the stream: {@code delivered <= acknowledged() <= boundary <= arrived}.
 */
final class Receiver implements PieceSink {
    private static final int NONE = -1;
    private static final Consumer<Receiver> DELIVER = NoInline.consumer(Receiver::deliverWaiting);
    private static final BiConsumer<Receiver, InboundTransfer> OFFER = NoInline.biConsumer(Receiver::offer);
    private static final Consumer<Receiver> DELIVER_TRANSFER = NoInline.consumer(Receiver::deliverTransfer);
    private static final Consumer<Receiver> HAND_PROMPT = NoInline.consumer(receiver -> receiver.handOperation(true));

    /** Takes what belongs to calls and remote accesses. */
    interface OperationInput {
        /** Takes a record; {@code isPrompt} says that it has only just arrived. */
        void onRecord(MessageView record, boolean isPrompt);

        boolean awaitsAnswers();

        /** Takes a record while the gate holds, if it can. */
        boolean onHeldRecord(MessageView record);

        /** Returns whether a request outside the stream is complete, and waits only for the handler. */
        boolean hasCompleteRequest();

        void deliverRequest();
    }

    private final OperationInput operations;
    private final Callbacks handler;
    private final MutableCounters counters;
    private final MessageView view;
    private final ReceiveBudget.Account account;
    private final Backlog backlog;
    private final InboundTransfers transfers;
    private final ReceiveWindow window;
    private final Eviction eviction;
    private final DeliveryGate gate;
    private final int maxMessageSize;
    private final int maxInlineSize;

    private long delivered;
    /** The end of the last whole record. */
    private long boundary;

    private long arrived;
    // The record after the boundary.
    private long prefix;
    private int prefixLength;
    private int bodyLeft;
    private long backlogAtBoundary;

    /** The size of the next message, if it was dropped for want of memory. */
    private int refusedSize = NONE;
    /** How many bytes of the stream and of pieces have ever been taken in. */
    private long stored;

    private long announced;
    /** The peer wants to hear at once of each acknowledgement up to here. */
    private long awaited;

    /** By the application or by the gate. */
    private boolean paused;

    private boolean pausedByApplication;
    private boolean announcedPaused;
    /** It has given up memory because the peer stalled, and takes none until the peer is heard again. */
    private boolean dormant;
    /** Since the window was last reopened. While the gate holds it may shut again at once, so that is tried only now and then. */
    private boolean hasTicked;

    /** Makes a receiver; {@code onGranted} may run on any thread, and should lead to {@link #serve}. */
    Receiver(
            WorkerContext worker,
            MutableCounters counters,
            Callbacks handler,
            DeliveryGate gate,
            MessageView view,
            OperationInput operations,
            Runnable onGranted) {
        this.operations = operations;
        Limits limits = worker.limits();
        this.counters = counters;
        this.handler = handler;
        this.gate = gate;
        this.view = view;
        this.account = worker.node().memory().receiving().newAccount(onGranted);
        this.backlog = new Backlog(worker.node().memory().pool(), account);
        this.transfers = new InboundTransfers(worker.inboundTransfers(), account, limits.receiveWindow());
        this.window = new ReceiveWindow(limits.receiveWindow());
        this.eviction = new Eviction(worker.loop().clock(), limits.peerTimeout());
        this.maxMessageSize = limits.maxMessageSize();
        this.maxInlineSize = Math.min(maxMessageSize, Records.MAX_INLINE);
    }

    long acknowledged() {
        InboundTransfer open = transfers.open();
        return open == null ? boundary : open.id;
    }

    long arrived() {
        return arrived;
    }

    long limit() {
        return window.limit();
    }

    long stored() {
        return stored;
    }

    /** Returns whether every byte that came has been delivered. */
    boolean isEmpty() {
        return delivered == arrived;
    }

    boolean holdsAcknowledged() {
        return delivered < acknowledged();
    }

    /** Returns whether the peer has sent something that is not acknowledged, and so cannot have ended. */
    boolean hasOpenBytes() {
        return acknowledged() < arrived || window.isDiscarding();
    }

    /** Returns whether the rest of a message should be on its way. */
    boolean isMidMessage() {
        return !paused && hasOpenBytes();
    }

    boolean isWaitingForMemory() {
        return account.isWaiting() || dormant || gate.isHolding();
    }

    /** Returns whether messages are being held back, for whatever reason. */
    boolean isHolding() {
        return paused;
    }

    boolean isPaused() {
        return pausedByApplication;
    }

    /** Stops or allows delivery, from the next message on. */
    void setPaused(boolean byApplication) {
        pausedByApplication = byApplication;
        account.setReading(!byApplication);
        paused = byApplication || gate.isHolding();
        eviction.onPaused();
    }

    /** Says that a header has left with the present figures. */
    void onAnnounced() {
        announced = acknowledged();
        announcedPaused = paused;
        window.onAnnounced();
    }

    /** Says that the peer waits for the acknowledgement of what has come so far. */
    void onAsked() {
        awaited = arrived;
    }

    boolean owesAcknowledgement() {
        return announced != acknowledged();
    }

    /** Says that the peer has been heard, and returns whether that calls for {@link #serve}. */
    boolean wake() {
        boolean was = dormant;
        dormant = false;
        return was;
    }

    /** Raises the peer's credit, and returns whether the peer is now waiting to hear something. */
    boolean update() {
        boolean needsRest = delivered == boundary && (!paused || looksForAnswers());
        boolean worthCredit = window.extend(delivered, arrived, needsRest ? arrived + bodyLeft : 0);
        return worthCredit
                || window.owesRewind()
                || (announced < awaited && owesAcknowledgement())
                || (announcedPaused && !paused)
                || transfers.owesAdmits();
    }

    /** Writes what the peer must know of drops and admissions. */
    void writeRequests(Lane lane) {
        window.writeRewind(lane, arrived);
        transfers.writeAdmits(lane);
    }

    void onNewLane() {
        window.onNewLane();
        transfers.onNewLane();
    }

    /** Asks anew for all that is missing of the transfers, since pieces may have been lost. */
    void startRounds() {
        transfers.onNewLane();
    }

    void onRewound() throws ProtocolException {
        window.onRewound();
    }

    void checkCredit(int frameLength) throws ProtocolException {
        window.check(arrived + frameLength);
    }

    void onData(ByteBuffer bytes, int start, int length) throws ProtocolException {
        int end = start + length;
        stored += length;
        gate.refresh();
        if (delivered < boundary || operations.hasCompleteRequest()) {
            deliver();
        }
        for (int index = start; index < end && !window.isDiscarding(); ) {
            if (isEmpty()) {
                index = deliverInPlace(bytes, index, end);
            }
            if (index < end) {
                index += bodyLeft > 0 ? readBody(bytes, index, end) : readPrefix(bytes, index, end);
            }
        }
    }

    @Override
    public @Nullable InboundTransfer find(long id, int round) {
        return transfers.find(id, round);
    }

    @Override
    public int largest() {
        return maxMessageSize;
    }

    @Override
    public void onUnplaced(InboundTransfer transfer) {
        deliver();
        if (transfer.place == Place.NONE) {
            transfer.defer();
        }
    }

    @Override
    public void onStored(InboundTransfer transfer, int count) {
        stored += count;
        if (transfer.isComplete()) {
            transfers.onComplete(transfer, paused);
            deliver();
        }
    }

    /** Throws if a buffer from {@code bufferFor} has gone bad, which a link would take for a fault of its own. */
    void checkBuffer() {
        InboundTransfer first = transfers.first();
        if (first != null) {
            first.checkBuffer();
        }
    }

    /** Like {@link #deliver}, and also if the gate has been holding messages back. */
    void serve() {
        if (!gate.isHolding() || !gate.reopen()) {
            if (delivered < boundary || window.isShut() || operations.hasCompleteRequest()) {
                deliver();
            }
            return;
        }
        paused = pausedByApplication;
        try {
            deliver();
        } finally {
            gate.endTurn();
        }
    }

    /** Delivers what it can, and finds memory for what comes next. */
    private void deliver() {
        DELIVER.accept(this);
    }

    private void deliverWaiting() {
        InboundTransfer next = null;
        gate.refresh();
        while (!paused && operations.hasCompleteRequest() && passesGate()) {
            operations.deliverRequest();
            gate.refresh();
        }
        while (delivered < boundary && !paused && next == null) {
            InboundTransfer first = transfers.first();
            if (first == null || first.id > delivered) {
                if (passesGate()) {
                    deliverFromBacklog();
                }
            } else if (isDeliverable(first)) {
                DELIVER_TRANSFER.accept(this);
            } else {
                next = first;
            }
        }
        if (looksForAnswers()) {
            passHold();
        }
        if (dormant) {
            return;
        }
        transfers.admitAhead(paused ? null : next);
        if (window.isShut()
                && isEmpty()
                && (!paused || (hasTicked && looksForAnswers()))
                && (refusedSize == NONE || backlog.claim(refusedSize))) {
            hasTicked = false;
            window.reopen(delivered);
        }
    }

    /** Gives way if others wait for memory that this session is not using. Returns whether it needs another tick. */
    boolean tick(long silenceNanos, long roundTripNanos) {
        hasTicked = true;
        InboundTransfer open = transfers.open();
        long lastSafe = open == null ? boundary : open.descriptorEnd();
        if (!account.hasClaim() && arrived == lastSafe && (open == null || open.place != Place.PARKED)) {
            eviction.onSettled();
            return false;
        }
        boolean stalled;
        if (account.isWaiting()) {
            stalled = eviction.isSilent(silenceNanos, roundTripNanos);
        } else {
            stalled = eviction.isStalled(stored, roundTripNanos);
        }
        if (account.isContended() && paused && account.hasClaim() && eviction.isLongPaused()) {
            dropUnacknowledged();
            account.withdraw();
        } else if (account.isContended() && stalled) {
            dropUnacknowledged();
            account.release();
            eviction.onEvicted();
            dormant = true;
        }
        return true;
    }

    /** Frees everything. It can be called again. */
    void discard() {
        setPaused(true);
        dormant = true;
        transfers.discard();
        backlog.truncate(0);
        account.close();
    }

    private int deliverInPlace(ByteBuffer bytes, int start, int end) {
        int index = start;
        view.over(bytes);
        while (end - index >= Records.LENGTH_SIZE && !paused) {
            int word = bytes.getInt(index);
            int size = Records.lengthOf(word);
            int payload = index + Records.LENGTH_SIZE;
            if (size < 0 || size > Math.min(longestOf(word), end - payload) || !passesGate()) {
                break;
            }
            index = payload + size;
            arrived += Records.LENGTH_SIZE + size;
            boundary = arrived;
            delivered = arrived;
            view.lend(payload, size);
            if (Records.isOperation(word)) {
                HAND_PROMPT.accept(this);
            } else {
                hand(size);
            }
        }
        if (index > start && refusedSize != NONE) {
            refusedSize = NONE;
            account.release();
        }
        return index;
    }

    /** Reads up to the end of a length or a descriptor, and returns how many bytes that took. */
    private int readPrefix(ByteBuffer bytes, int start, int end) throws ProtocolException {
        for (int index = start; index < end; ) {
            prefix = prefix << Byte.SIZE | Byte.toUnsignedLong(bytes.get(index++));
            arrived++;
            if (++prefixLength == Records.DESCRIPTOR_SIZE
                    || (prefixLength == Records.LENGTH_SIZE && (int) prefix >= 0)) {
                startRecord();
                return index - start;
            }
        }
        return end - start;
    }

    private void startRecord() throws ProtocolException {
        boolean isLarge = prefixLength == Records.DESCRIPTOR_SIZE;
        int word = (int) prefix;
        int size = isLarge ? Records.sizeOf(prefix) : Records.lengthOf(word);
        prefixLength = 0;
        if (size > maxMessageSize && (isLarge || !Records.isOperation(word))) {
            throw new ProtocolException(
                    "the peer announced a message of " + size + " bytes, but max-message-size is " + maxMessageSize);
        }
        int eager = isLarge ? Records.eagerOf(prefix) : 0;
        if (isLarge != size > Records.MAX_INLINE || eager < 0 || eager > size) {
            throw new ProtocolException("the peer announced a message of " + size + " bytes in the wrong form");
        }
        boolean isNext = delivered == boundary && !paused && !isLarge;
        if (refusedSize != NONE && !isNext) {
            account.release();
        }
        refusedSize = NONE;
        backlogAtBoundary = backlog.end();
        if (isLarge
                ? !transfers.tryAdd(boundary, size, eager, backlog.end())
                : !(isNext ? backlog.startNext(word) : backlog.startParked(word))) {
            refusedSize = isNext ? size : NONE;
            dropFrom(boundary, backlog.end());
        } else if (isLarge || size == 0) {
            endRecord();
        } else {
            bodyLeft = size;
        }
    }

    private int readBody(ByteBuffer bytes, int index, int end) {
        int count = Math.min(bodyLeft, end - index);
        backlog.append(bytes, index, count);
        arrived += count;
        bodyLeft -= count;
        if (bodyLeft == 0) {
            endRecord();
        }
        return count;
    }

    private void endRecord() {
        // The gate is asked before the message is acknowledged, since only parked memory may be held for long.
        if (backlog.isClaimed() && (paused || !passesGate()) && !backlog.parkClaimed()) {
            dropFrom(boundary, backlogAtBoundary);
            account.release();
            return;
        }
        boundary = arrived;
        deliver();
    }

    private void dropUnacknowledged() {
        InboundTransfer open = transfers.open();
        if (open == null) {
            if (arrived > boundary) {
                dropFrom(boundary, bodyLeft > 0 ? backlogAtBoundary : backlog.end());
            }
            return;
        }
        transfers.dropOpen(open);
        if (arrived > open.descriptorEnd()) {
            dropFrom(open.descriptorEnd(), open.backlogEnd);
        }
    }

    private void dropFrom(long offset, long backlogEnd) {
        backlog.truncate(backlogEnd);
        boundary = offset;
        arrived = offset;
        prefixLength = 0;
        bodyLeft = 0;
        window.shut(offset);
    }

    /** Finds a place for the transfer whose turn it is, and returns whether it can be delivered. */
    private boolean isDeliverable(InboundTransfer transfer) {
        if (!transfer.isOffered) {
            OFFER.accept(this, transfer);
        }
        if (transfer.place == Place.NONE && !paused && !dormant) {
            transfers.claimFor(transfer);
        }
        return transfer.isComplete() && !paused && passesGate();
    }

    private void offer(InboundTransfer transfer) {
        transfer.isOffered = true;
        ByteBuffer room = handler.bufferFor(transfer.size);
        if (room != null) {
            transfers.moveTo(transfer, room);
        }
    }

    private void deliverTransfer() {
        InboundTransfer transfer = transfers.removeFirst();
        delivered = transfer.descriptorEnd();
        view.lend(transfer.bytes, transfer.size);
        try {
            hand(transfer.size);
        } finally {
            view.forgetChunks();
            transfers.recycle(transfer);
        }
        gate.refresh();
        eviction.onDelivered();
    }

    private void deliverFromBacklog() {
        Chunk chunk = backlog.head();
        int word = chunk.data.getInt(chunk.start);
        int size = Records.lengthOf(word);
        delivered += Records.LENGTH_SIZE + size;
        view.over(chunk.data);
        view.lend(chunk.start + Records.LENGTH_SIZE, size);
        if (Records.isOperation(word)) {
            handOperation(false);
        } else {
            hand(size);
        }
        view.forgetChunks();
        backlog.removeFirst(size);
        eviction.onDelivered();
    }

    /** Returns whether the gate should not stop answers, since the peer may be holding for want of their memory. */
    private boolean looksForAnswers() {
        return gate.isMutual() && !pausedByApplication && operations.awaitsAnswers();
    }

    /** Hands over operations' records up to the next message. */
    private void passHold() {
        InboundTransfer first = transfers.first();
        while (delivered < boundary && !pausedByApplication && (first == null || first.id > delivered)) {
            Chunk chunk = backlog.head();
            int word = chunk.data.getInt(chunk.start);
            int size = Records.lengthOf(word);
            view.over(chunk.data);
            view.lend(chunk.start + Records.LENGTH_SIZE, size);
            try {
                if (!Records.isOperation(word) || !operations.onHeldRecord(view)) {
                    return;
                }
            } finally {
                view.revoke();
                view.forgetChunks();
            }
            delivered += Records.LENGTH_SIZE + size;
            backlog.removeFirst(size);
            gate.onBypassed();
        }
    }

    private boolean passesGate() {
        if (gate.admits()) {
            return true;
        }
        paused = true;
        eviction.onPaused();
        return false;
    }

    private void hand(int size) {
        counters.messagesReceived++;
        counters.bytesReceived += size;
        try {
            handler.message(view);
        } finally {
            view.revoke();
        }
    }

    private void handOperation(boolean isPrompt) {
        try {
            operations.onRecord(view, isPrompt);
        } finally {
            view.revoke();
        }
    }

    private int longestOf(int word) {
        return Records.isOperation(word) ? Records.MAX_INLINE : maxInlineSize;
    }
}
