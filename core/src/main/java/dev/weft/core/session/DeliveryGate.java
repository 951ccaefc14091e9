package dev.weft.core.session;

import dev.weft.core.memory.Retention;
import dev.weft.core.memory.SendBudget;

/**
 * Holds back a session's next message while its node's sends have overdrawn the budget. A handler that answers each message
 * overdraws before it can pause, so without this a node would hold one answer for every connection. It also
 * holds while the application has retained too much.
 */
final class DeliveryGate {
    private static final long NONE = -1;

    private final SendBudget.Share share;
    private final Retention retention;
    private final MutableCounters counters;
    /** How many messages had been received when the last large one was sent. */
    private long receivedAtAnswer;
    /** The number of the last message that was let through, counted from 0. */
    private long admitted = NONE;

    /** False while the budget need not be asked, which keeps shared state out of a run of small messages. */
    private boolean isAlert;

    private boolean isHolding;
    private boolean hasUsedTurn;
    private boolean isRemoved;
    private boolean ignoresRetention;

    DeliveryGate(SendBudget.Share share, Retention retention, MutableCounters counters) {
        this.retention = retention;
        this.share = share;
        this.counters = counters;
    }

    boolean isHolding() {
        return isHolding;
    }

    /** Returns whether the peer holds too, so that each end may be waiting for the other. */
    boolean isMutual() {
        return isHolding && !share.isPeerReading();
    }

    /** Says that something has been received without asking, which shows nothing of what the next message costs. */
    void onBypassed() {
        if (isHolding) {
            receivedAtAnswer = counters.messagesReceived;
        }
    }

    void onLargeSend() {
        receivedAtAnswer = counters.messagesReceived;
        isAlert = true;
    }

    /** Like {@link #onLargeSend}, for the answer to a request. That ends a turn, since no handler pauses for it. */
    void onLargeAnswer() {
        onLargeSend();
        hasUsedTurn = true;
    }

    /** Looks at the budget, before a run of deliveries. */
    void refresh() {
        isAlert = mayHold();
    }

    /**
     * Returns whether the next message may be delivered. A yes stands until that has happened; after a no, it holds until
     * {@link #reopen}.
     */
    boolean admits() {
        if (isAlert && admitted != counters.messagesReceived && mayHold()) {
            return reopen();
        }
        admitted = counters.messagesReceived;
        return true;
    }

    /** Asks the budget, and returns whether it does not hold. If it did, {@link #endTurn} follows the deliveries. */
    boolean reopen() {
        if (hasUsedTurn) {
            hasUsedTurn = false;
            share.endDelivery();
        }
        if (!ignoresRetention && retention.isExcessive()) {
            isHolding = true;
            share.endDelivery();
        } else {
            isHolding = !isRemoved && !share.mayDeliver(mayAnswer());
        }
        admitted = isHolding ? NONE : counters.messagesReceived;
        return !isHolding;
    }

    /** Lets the next in line go. A yes for a peer that does not read is rare, so it lasts until a message is there. */
    void endTurn() {
        if (share.isPeerReading()) {
            admitted = NONE;
        }
        share.endDelivery();
    }

    /** Says that nothing more can be sent, so that no message can cause an answer. */
    void remove() {
        isRemoved = true;
    }

    /** Says that the rest must be delivered, whatever the application has retained. */
    void ignoreRetention() {
        ignoresRetention = true;
    }

    private boolean mayAnswer() {
        return counters.messagesReceived == receivedAtAnswer;
    }

    private boolean mayHold() {
        return share.isGated() || retention.isExcessive();
    }
}
