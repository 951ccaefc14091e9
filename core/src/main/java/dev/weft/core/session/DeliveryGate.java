package dev.weft.core.session;

import dev.weft.core.memory.SendBudget;

/**
 * Holds back a session's next message while its node's sends have overdrawn the budget. A handler that answers each message
 * overdraws before it can pause, so without this a node would hold one answer for every connection.
 */
final class DeliveryGate {
    private final SendBudget.Share share;
    private final MutableCounters counters;
    /** How many messages had been received when the last large one was sent. */
    private long receivedAtAnswer;

    /** False while the budget need not be asked, which keeps shared state out of a run of small messages. */
    private boolean isAlert;

    private boolean isHolding;
    private boolean hasPass;
    private boolean isRemoved;

    DeliveryGate(SendBudget.Share share, MutableCounters counters) {
        this.share = share;
        this.counters = counters;
    }

    boolean isHolding() {
        return isHolding;
    }

    void onLargeSend() {
        receivedAtAnswer = counters.messagesReceived;
        isAlert = true;
    }

    /** Looks at the budget, before a run of deliveries. */
    void refresh() {
        isAlert = hasPass || share.isGated();
    }

    /** Returns whether a message may be delivered now. If not, it holds until {@link #reopen}. */
    boolean admits() {
        return !isAlert || ask();
    }

    private boolean ask() {
        if (!hasPass && !share.isGated()) {
            return true;
        }
        isHolding = !hasPass && !isRemoved && !share.mayDeliver(mayAnswer());
        hasPass = false;
        return !isHolding;
    }

    /** Keeps the answer of {@link #admits} for its next call. */
    void keepPass(boolean admitted) {
        hasPass = admitted;
    }

    /** Returns whether it has stopped holding. {@link #endTurn} follows the deliveries that this allows. */
    boolean reopen() {
        hasPass = isRemoved || share.mayDeliver(mayAnswer());
        isHolding = !hasPass;
        return hasPass;
    }

    /** Lets the next in line go. A pass for a peer that does not read is rare, so it lasts until a message is there. */
    void endTurn() {
        hasPass &= !share.isPeerReading();
        share.endDelivery();
    }

    /** Says that nothing more can be sent, so that no message can cause an answer. */
    void remove() {
        isRemoved = true;
    }

    private boolean mayAnswer() {
        return counters.messagesReceived == receivedAtAnswer;
    }
}
