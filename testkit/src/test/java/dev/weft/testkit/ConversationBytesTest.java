package dev.weft.testkit;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.weft.Connection;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** What two real nodes send each other under wire version 1. */
class ConversationBytesTest {
    @Test
    void aMessageAndACloseAreTheDocumentedFrames() {
        MemoryTransport network = MemoryTransport.streams("mem");
        List<String> writes = new ArrayList<>();
        network.faults().tap(bytes -> writes.add(HexFormat.of().formatHex(bytes)));
        try (Simulation simulation = new Simulation(network)) {
            String peer = simulation
                    .node(builder -> {})
                    .listen("mem://alpha", new Party.Host())
                    .peer();
            Connection connection =
                    simulation.await(simulation.node(builder -> {}).connect(peer, new Party()));
            assertEquals(
                    List.of("5745", "0100", "5745", "0200", "0400", "0500"),
                    writes.stream().map(write -> write.substring(0, 4)).toList());

            writes.clear();
            simulation.await(connection.send("hi".getBytes(StandardCharsets.US_ASCII)));
            simulation.await(connection.close());
            simulation.awaitNoLinks();
            assertEquals(
                    Stream.of(
                                    "07 01 0000 00000006 0000000000000000 0000000000400000 00000002 6869",
                                    "07 00 0000 00000000 0000000000000006 0000000000400006",
                                    "08 05 0000 00000000 0000000000000000 0000000000400000",
                                    "07 02 0000 00000000 0000000000000006 0000000000400006",
                                    "08 03 0000 00000000 0000000000000006 0000000000400006",
                                    "07 02 0000 00000000 0000000000000000 0000000000400000",
                                    "09 02 0000 00000000 0000000000000000 0000000000400000",
                                    "09 02 0000 00000000 0000000000000006 0000000000400006")
                            .map(frame -> frame.replace(" ", ""))
                            .toList(),
                    writes);
        }
    }
}
