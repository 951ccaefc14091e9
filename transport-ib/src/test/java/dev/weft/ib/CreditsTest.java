package dev.weft.ib;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.net.ProtocolException;
import org.junit.jupiter.api.Test;

class CreditsTest {
    private final Credits credits = new Credits();

    @Test
    void theLastCreditIsKeptForAGrantAndEachGrantIsMadeOnce() {
        credits.owe(5);
        assertEquals(Tag.of(Tag.DATA, 5), credits.spend(Tag.DATA));
        assertEquals(Tag.of(Tag.DATA, 0), credits.spend(Tag.DATA));
        assertFalse(credits.allowsMessage());
        assertTrue(credits.allowsLastMessage());
    }

    @Test
    void aPeerCannotGrantMoreThanAnyQueueHolds() throws ProtocolException {
        credits.onGrant(Credits.MOST - Credits.FIRST);
        assertThrows(ProtocolException.class, () -> credits.onGrant(1));
    }
}
