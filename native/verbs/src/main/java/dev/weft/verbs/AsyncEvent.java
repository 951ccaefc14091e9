package dev.weft.verbs;

/**
 * Something that happened outside any request.
 *
 * @param type what happened
 * @param number the number of the queue pair or port concerned, else 0
 */
public record AsyncEvent(Type type, int number) {
    /** What an event is about. */
    public enum Subject {
        QUEUE_PAIR,
        PORT,
        OTHER
    }

    /** The {@code IBV_EVENT_*} values, in their order. */
    public enum Type {
        CQ_ERR(Subject.OTHER, "the completion queue overflowed"),
        QP_FATAL(Subject.QUEUE_PAIR, "the queue pair failed"),
        QP_REQ_ERR(Subject.QUEUE_PAIR, "the peer sent an invalid request"),
        QP_ACCESS_ERR(Subject.QUEUE_PAIR, "the peer asked for memory that is not shared with it"),
        COMM_EST(Subject.QUEUE_PAIR, "the first packet arrived"),
        SQ_DRAINED(Subject.QUEUE_PAIR, "the send queue drained"),
        PATH_MIG(Subject.QUEUE_PAIR, "the path migrated"),
        PATH_MIG_ERR(Subject.QUEUE_PAIR, "the path could not migrate"),
        DEVICE_FATAL(Subject.OTHER, "the adapter failed or was removed"),
        PORT_ACTIVE(Subject.PORT, "the port came up"),
        PORT_ERR(Subject.PORT, "the port went down"),
        LID_CHANGE(Subject.PORT, "the subnet manager changed the port's LID"),
        PKEY_CHANGE(Subject.PORT, "the port's partition keys changed"),
        SM_CHANGE(Subject.PORT, "the subnet manager changed"),
        SRQ_ERR(Subject.OTHER, "the shared receive queue failed"),
        SRQ_LIMIT_REACHED(Subject.OTHER, "the shared receive queue ran low"),
        QP_LAST_WQE_REACHED(Subject.QUEUE_PAIR, "the queue pair stopped receiving"),
        CLIENT_REREGISTER(Subject.PORT, "the subnet manager restarted"),
        GID_CHANGE(Subject.PORT, "the port's GIDs changed"),
        UNKNOWN(Subject.OTHER, "the adapter reported an unknown event");

        private static final Type[] ALL = values();

        private final Subject subject;
        private final String meaning;

        Type(Subject subject, String meaning) {
            this.subject = subject;
            this.meaning = meaning;
        }

        static Type of(int code) {
            return code >= 0 && code < ALL.length ? ALL[code] : UNKNOWN;
        }

        /** Returns what {@link AsyncEvent#number} counts. */
        public Subject subject() {
            return subject;
        }

        /** Returns what happened, in words. */
        public String meaning() {
            return meaning;
        }
    }
}
