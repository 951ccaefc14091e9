package dev.weft.spark.shuffle;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.Connection;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;

/** Runs in the Soft-RoCE guest: the plugin's client fetches from its server, without Spark's processes. */
public final class FetchOverIb {
    private FetchOverIb() {}

    public static void main(String[] args) throws IOException {
        try (Rig rig = new Rig(Files.createTempDirectory("blocks"), "ib", "120s", "198.51.100.1")) {
            String[] names = rig.add(100, 3 << 20, 0, 40 << 10, (5 << 20) + 1);
            Rig.Task task = rig.fetch(names, null).done.join();
            assertEquals(List.of(), task.failures);
            assertEquals(List.of(), rig.leftToSpark);
            for (String name : names) {
                assertArrayEquals(rig.contents.get(name), task.received.get(name), name);
            }
            rig.awaitNothingHeld();
            Connection served = rig.serverNode.connections().get(0);
            assertEquals("ib", served.path().transport());
            // The counters leave out what the adapter serves by itself.
            assertTrue(served.counters().bytesSent() < 1 << 20, "the blocks did not move by RDMA reads");
        }
    }
}
