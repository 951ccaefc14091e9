package dev.weft.verbs;

/** How a request ended: the {@code IBV_WC_*} values, in their order. */
public enum CompletionStatus {
    SUCCESS("it succeeded"),
    LOC_LEN_ERR("a message did not fit its buffer"),
    LOC_QP_OP_ERR("the adapter could not send it; the port may be down or without a route"),
    LOC_EEC_OP_ERR("the adapter's end-to-end context failed"),
    LOC_PROT_ERR("its memory is not registered"),
    WR_FLUSH_ERR("the queue pair had already failed"),
    MW_BIND_ERR("a memory window could not be bound"),
    BAD_RESP_ERR("the peer's adapter gave an unexpected response"),
    LOC_ACCESS_ERR("the peer asked for memory that is not shared with it"),
    REM_INV_REQ_ERR("the peer's adapter found the request invalid"),
    REM_ACCESS_ERR("the peer no longer shares that memory"),
    REM_OP_ERR("the peer's adapter could not carry it out"),
    RETRY_EXC_ERR("the peer's adapter did not acknowledge any retry; the peer is gone or the path is cut"),
    RNR_RETRY_EXC_ERR("the peer had no receive buffer"),
    LOC_RDD_VIOL_ERR("a reliable datagram domain was violated"),
    REM_INV_RD_REQ_ERR("the peer's adapter found a reliable datagram invalid"),
    REM_ABORT_ERR("the peer aborted it"),
    INV_EECN_ERR("an end-to-end context number was invalid"),
    INV_EEC_STATE_ERR("an end-to-end context was in the wrong state"),
    FATAL_ERR("the adapter failed"),
    RESP_TIMEOUT_ERR("the response did not come in time"),
    GENERAL_ERR("the adapter reported a general error");

    private static final CompletionStatus[] ALL = values();

    private final String meaning;

    CompletionStatus(String meaning) {
        this.meaning = meaning;
    }

    static CompletionStatus of(int code) {
        return code >= 0 && code < ALL.length ? ALL[code] : GENERAL_ERR;
    }

    /** Returns the cause in words, followed by the library's name for it. */
    public String meaning() {
        return meaning + " (IBV_WC_" + name() + ")";
    }
}
