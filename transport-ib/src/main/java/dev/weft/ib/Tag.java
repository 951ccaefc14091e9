package dev.weft.ib;

/** The immediate value of every send: the receiver's index of the link, which saves it a search, and a type. */
final class Tag {
    /** Bytes of the stream. */
    static final int DATA = 1;
    /** The dialler's first message. */
    static final int HELLO = 2;
    /** The address, key and length of bytes that the receiver should read. */
    static final int LOAN = 3;
    /** The oldest loan has been read. */
    static final int RETURN = 4;
    /** The sender has closed the link. */
    static final int BYE = 5;

    private Tag() {}

    static int of(int link, int type) {
        return link << 8 | type;
    }

    static int link(int tag) {
        return tag >>> 8;
    }

    static int type(int tag) {
        return tag & 0xff;
    }
}
