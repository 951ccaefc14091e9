package dev.weft.core.session;

/** Hands the peer's calls to the application's handler. */
final class CallServer {
    static final String CANCELLED = "the call was cancelled";

    private final ServedCall.Context context;
    private final InboundPayloads inbound;
    private final Callbacks handler;
    private final MessageView view;
    private final MutableCounters counters;

    CallServer(
            ServedCall.Context context,
            InboundPayloads inbound,
            Callbacks handler,
            MessageView view,
            MutableCounters counters) {
        this.context = context;
        this.inbound = inbound;
        this.handler = handler;
        this.view = view;
        this.counters = counters;
    }

    /** Takes a request that the view is showing. */
    void onCall(int slot) {
        checkSize(view.size());
        ServedCall call = new ServedCall(context, slot);
        context.slots().occupy(slot, () -> call.cancel(CANCELLED));
        hand(call);
    }

    void onLargeCall(int slot, Announcement announced) {
        checkSize(announced.size());
        context.slots().occupy(slot, new LargeCall(slot, announced)::cancel);
    }

    private void hand(ServedCall call) {
        counters.messagesReceived++;
        counters.bytesReceived += view.size();
        String failure = handler.call(view, call);
        if (failure != null) {
            call.cancel(failure);
        }
    }

    private void checkSize(int size) {
        if (size > context.sizes().own()) {
            throw Faults.protocol("the peer sent a request of " + size + " bytes, but max-message-size is "
                    + context.sizes().own());
        }
    }

    private final class LargeCall {
        private final ServedCall call;
        private final InboundPayload request;
        private boolean isHanded;

        LargeCall(int slot, Announcement announced) {
            this.call = new ServedCall(context, slot);
            this.request = inbound.addPooled(announced, true, this::deliver);
        }

        void cancel() {
            if (!isHanded) {
                inbound.remove(request);
            }
            call.cancel(CANCELLED);
        }

        private void deliver() {
            isHanded = true;
            view.lend(request.transfer.bytes, request.transfer.size);
            try {
                hand(call);
            } finally {
                view.revoke();
                view.forgetChunks();
                inbound.remove(request);
            }
        }
    }
}
