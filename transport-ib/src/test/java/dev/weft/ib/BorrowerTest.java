package dev.weft.ib;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A peer that breaks the rules of lending costs its link, and no memory. */
class BorrowerTest {
    private final List<ByteBuffer> delivered = new ArrayList<>();
    // Taking messages posts nothing, so there is no window.
    private final Borrower borrower = new Borrower(null, delivered::add);

    private static ByteBuffer loan(int length) {
        return ByteBuffer.allocate(Lender.LOAN_MESSAGE_SIZE).putInt(12, length);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, -1, 1, 7, Lender.LARGEST_LOAN + 1})
    void refusesAnImpossibleLength(int length) {
        assertThrows(ProtocolException.class, () -> borrower.onLoan(loan(length)));
    }

    @Test
    void refusesAShortLoanAndOneTooMany() throws ProtocolException {
        assertThrows(ProtocolException.class, () -> borrower.onLoan(loan(8).limit(15)));
        for (int i = 0; i < Lender.MOST_LOANS; i++) {
            borrower.onLoan(loan(8));
        }
        assertThrows(ProtocolException.class, () -> borrower.onLoan(loan(8)));
    }

    @Test
    void holdsBackOnlySoManyBytesBehindALoan() throws ProtocolException {
        borrower.onLoan(loan(8));
        borrower.onData(ByteBuffer.allocate(Lender.MOST_BYTES_BEHIND));
        assertEquals(List.of(), delivered);
        assertThrows(ProtocolException.class, () -> borrower.onData(ByteBuffer.allocate(1)));
    }
}
