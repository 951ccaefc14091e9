package dev.weft.spark.shuffle;

import java.io.IOException;
import java.util.List;
import java.util.Optional;

/** What the driver knows of executors. Any thread but a worker's, since its methods wait for the driver. */
public interface Directory {
    /** What to dial, and the token to show there. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    record Entry(String address, byte[] token) {}

    /** Returns nothing for an executor that has gone, or that does not listen on Weft. */
    Optional<Entry> find(String executor) throws IOException;

    /** Returns the other executors that listen on Weft, or none if they are more than {@code most}. */
    List<String> others(int most) throws IOException;

    /** Returns whether the driver has given the executor up. A driver that does not answer has not. */
    boolean isDead(String executor);
}
