package dev.weft.shm;

/**
 * What a {@link Lender} tells its {@link Borrower}, in order with the ring's bytes. A note starts with its kind and a slot,
 * as two ints. The answers are words in the control page.
 */
final class Notes {
    /** How many blocks one direction of a link has mapped at most. */
    static final int SLOTS = 64;

    /**
     * Asks the borrower to map a block in the slot: a serial number, the size and the {@link MemoryFile}. If it can, it
     * answers with that number.
     */
    static final int OFFER = 1;

    /** Empties the slot. */
    static final int WITHDRAW = 2;

    /** Says that the stream goes on in the slot's block: an offset, and a length as an int. */
    static final int LOAN = 3;

    private Notes() {}
}
