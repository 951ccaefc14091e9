package dev.weft.ib;

/** The immediate value of every send: a type, and how many {@link Credits} the sender grants. */
final class Tag {
    /** Bytes of the stream. */
    static final int DATA = 1;
    /** The dialler's first message. */
    static final int HELLO = 2;
    /** The sender has closed the link. */
    static final int BYE = 5;
    /** Nothing but a grant. */
    static final int GRANT = 6;
    /** Uses up a credit that the sender no longer needs. A posted buffer can be had back in no other way. */
    static final int IDLE = 7;

    private Tag() {}

    static int of(int type, int grant) {
        return grant << 8 | type;
    }

    static int grant(int tag) {
        return tag >>> 8;
    }

    static int type(int tag) {
        return tag & 0xff;
    }
}
