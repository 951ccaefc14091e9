package dev.weft.ib;

/** The id of a work request: its kind, which link or queue owns it, and a number of the owner's. */
final class RequestId {
    static final int RECEIVE = 0;
    static final int LINK_SEND = 1;
    static final int WIREUP_RECEIVE = 2;
    static final int WIREUP_SEND = 3;

    private static final int MOST_OWNERS = 1 << 24;

    private RequestId() {}

    static long of(int kind, int owner, int number) {
        return (long) kind << 56 | (long) owner << 32 | Integer.toUnsignedLong(number);
    }

    static int kind(long id) {
        return (int) (id >>> 56);
    }

    static int owner(long id) {
        return (int) (id >>> 32) & (MOST_OWNERS - 1);
    }

    static int number(long id) {
        return (int) id;
    }
}
