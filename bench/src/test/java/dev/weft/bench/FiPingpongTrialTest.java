package dev.weft.bench;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.io.IOException;
import org.junit.jupiter.api.Test;

class FiPingpongTrialTest {
    private static final String HEADING =
            "bytes   #sent   #ack     total       time     MB/sec    usec/xfer   Mxfers/sec\n";

    @Test
    void aRoundTripIsTwoTransfers() throws IOException {
        String row = "64      2k      =2k      250k        0.14s      1.81      35.50       0.03\n";

        assertEquals(71_000, FiPingpongTrial.roundTripNanos(HEADING + row));
        assertThrows(IOException.class, () -> FiPingpongTrial.roundTripNanos(HEADING));
    }
}
