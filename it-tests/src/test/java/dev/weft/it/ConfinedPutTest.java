package dev.weft.it;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.weft.Access;
import dev.weft.Block;
import dev.weft.Connection;
import dev.weft.Node;
import dev.weft.Weft;
import dev.weft.it.harness.Command;
import dev.weft.it.harness.Jdks;
import dev.weft.linux.Linux;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** A small put is copied by its caller, so it may come from a confined arena, whichever way it then takes. */
class ConfinedPutTest {
    private static final int FIRST_JDK_WITH_ARENAS = 22;

    /** Arenas are tried where a JDK that has them is installed. */
    @Test
    void itWorksWhereTheLinkReachesMemoryByItself() throws IOException {
        assumeTrue(Linux.problem().isEmpty(), "needs Linux");
        List<Path> jdks = List.copyOf(Jdks.all());
        Command.java(ConfinedPutTest.class)
                .onJdk(jdks.get(jdks.size() - 1))
                .run()
                .expectStatus(0);
    }

    public static void main(String[] arguments) throws Exception {
        try (Node server = Weft.open();
                Node client = Weft.builder().set("transports", "shm").open();
                Block block = server.allocate(1 << 20)) {
            CompletableFuture<Connection> accepted = new CompletableFuture<>();
            String uri = server.listen("tcp://127.0.0.1:0", (from, message) -> accepted.complete(from))
                    .peer();
            Connection user = client.connect(uri, (from, message) -> {}).join();
            user.send(new byte[1]);
            Connection owner = accepted.join();
            long key = owner.share(block, Access.WRITE).key();
            ByteBuffer from = confinedBuffer();
            // The owner counts only what comes by frames, as the first puts may.
            for (long value = 1, served = -1; served != owner.counters().messagesReceived(); value++) {
                served = owner.counters().messagesReceived();
                user.put(key, 0, from.putLong(0, value)).join();
                assertEquals(value, block.slice(0, Long.BYTES).getLong(0));
            }
        }
    }

    /** By reflection, since these sources are for JDK 17. */
    private static ByteBuffer confinedBuffer() throws ReflectiveOperationException {
        if (Runtime.version().feature() < FIRST_JDK_WITH_ARENAS) {
            return ByteBuffer.allocateDirect(Long.BYTES);
        }
        Class<?> arenas = Class.forName("java.lang.foreign.Arena");
        Object arena = arenas.getMethod("ofConfined").invoke(null);
        return (ByteBuffer) Class.forName("java.lang.foreign.MemorySegment")
                .getMethod("asByteBuffer")
                .invoke(arenas.getMethod("allocate", long.class).invoke(arena, Long.BYTES));
    }
}
