package dev.weft.testkit;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.weft.Connection;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** What two real nodes send each other under wire version 2. */
class ConversationBytesTest {
    @Test
    void twoMessagesAndACloseAreTheDocumentedFrames() {
        MemoryTransport network = MemoryTransport.streams("mem");
        List<String> writes = new ArrayList<>();
        network.faults().tap(bytes -> writes.add(HexFormat.of().formatHex(bytes, 0, Math.min(bytes.length, 82))));
        try (Simulation simulation = new Simulation(network)) {
            String peer = simulation
                    .node(builder -> {})
                    .listen("mem://alpha", new Party.Host())
                    .peer();
            Connection connection =
                    simulation.await(simulation.node(builder -> {}).connect(peer, new Party()));
            String preamble = "5745465402020000";
            assertEquals(
                    List.of(preamble + "0100", preamble + "0200", "0400", "0500"),
                    writes.stream()
                            .map(write -> write.substring(0, write.startsWith(preamble) ? 20 : 4))
                            .toList());

            writes.clear();
            simulation.await(connection.send("hi".getBytes(StandardCharsets.US_ASCII)));
            byte[] large = new byte[40_000];
            Arrays.fill(large, (byte) -1);
            simulation.await(connection.send(large));
            simulation.await(connection.close());
            simulation.awaitNoLinks();
            assertEquals(
                    Stream.of(
                                    "07 01 0000 00000006 0000000000000000 00400000 00000000 00000002 6869",
                                    "07 00 0000 00000000 0000000000000006 00400000 00000006",
                                    // A descriptor and its only piece, of which the first bytes are shown.
                                    "07 00 0000 00000008 0000000000000000 00400000 00000000 80009c40 00009c40"
                                            + "0a 01 0000 00009c40 0000000000000000 00400000 00000000"
                                            + "0000000000000006 0000000000000000 00000000 00000000 ffff",
                                    "07 00 0000 00000000 000000000000000e 00400000 00009c4e",
                                    "08 05 0000 00000000 0000000000000000 00400000 00000000",
                                    "07 02 0000 00000000 000000000000000e 00400000 00009c4e",
                                    "08 03 0000 00000000 000000000000000e 00400000 00009c4e",
                                    "07 02 0000 00000000 0000000000000000 00400000 00000000",
                                    "09 02 0000 00000000 0000000000000000 00400000 00000000",
                                    "09 02 0000 00000000 000000000000000e 00400000 00009c4e")
                            .map(frame -> frame.replace(" ", ""))
                            .toList(),
                    writes);
        }
    }
}
