package dev.weft.shm;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.MessageHandler;
import dev.weft.Node;
import dev.weft.Weft;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

@EnabledOnOs(OS.LINUX)
class ShmFootprintTest {
    private static final MessageHandler IGNORE = (from, message) -> {};
    private static final int LINKS = 5;

    @Test
    void bothEndsCountTheRingsWhileALinkIsOpen() {
        Node server = open();
        Node client = open();
        try (server;
                client) {
            String peer = server.listen("shm:///", IGNORE).peer();
            for (int i = 0; i < LINKS; i++) {
                client.connect(peer, IGNORE).join();
            }
            for (Node node : List.of(server, client)) {
                assertTrue(node.bufferedBytes() >= LINKS * (36 << 10), node.bufferedBytes() + " bytes are counted");
            }
        }
        assertEquals(0, server.bufferedBytes());
        assertEquals(0, client.bufferedBytes());
    }

    private static Node open() {
        return Weft.builder().set("transports", "shm").open();
    }
}
