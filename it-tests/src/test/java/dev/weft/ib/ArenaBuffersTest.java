package dev.weft.ib;

import static dev.weft.ib.LinkChecks.random;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.weft.Access;
import dev.weft.ib.LinkRig.End;
import dev.weft.ib.LinkRig.Side;
import dev.weft.ib.Sharing.Outcome;
import dev.weft.it.harness.Jdks;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

/** An arena can free its memory at any time, so an adapter must never get it. Other direct buffers are still registered. */
class ArenaBuffersTest {
    private static final int FIRST_JDK_WITH_ARENAS = 22;
    private static final int SIZE = 200_000;

    /** Arenas are tried where a JDK that has them is installed. */
    @Test
    void theNewestJdkRegistersPlainBuffersAndCopiesThoseOfArenas() throws IOException {
        List<Path> jdks = List.copyOf(Jdks.all());
        InfinibandDouble.program(ArenaBuffersTest.class)
                .onJdk(jdks.get(jdks.size() - 1))
                .run()
                .expectStatus(0);
    }

    public static void main(String[] arguments) throws Exception {
        try (LinkRig rig = new LinkRig()) {
            Side owners = rig.side(builder -> InfinibandDouble.attach(builder, "hca1"));
            End user =
                    rig.connect(rig.side(builder -> InfinibandDouble.attach(builder, "hca0")), owners, owners.listen());
            Sharing sharing = new Sharing(rig, user.other, Access.READ_WRITE, random(SIZE));
            int registrations = InfinibandDouble.registrations();
            assertEquals(random(SIZE), sharing.get(0, ByteBuffer.allocateDirect(SIZE)));
            if (Runtime.version().feature() >= FIRST_JDK_WITH_ARENAS) {
                tryAnArena(sharing, user);
            }
            assertEquals(1, InfinibandDouble.registrations() - registrations);
        }
    }

    /** By reflection, since these sources are for JDK 17. */
    private static void tryAnArena(Sharing sharing, End user) throws Exception {
        Class<?> arenas = Class.forName("java.lang.foreign.Arena");
        ByteBuffer buffer;
        Sharing.Result cutShort;
        try (AutoCloseable arena = (AutoCloseable) arenas.getMethod("ofShared").invoke(null)) {
            buffer = (ByteBuffer) Class.forName("java.lang.foreign.MemorySegment")
                    .getMethod("asByteBuffer")
                    .invoke(arenas.getMethod("allocate", long.class).invoke(arena, SIZE));
            assertEquals(random(SIZE), sharing.get(0, buffer));
            assertEquals(Optional.empty(), user.link.expose(Sharing.range(buffer), Access.READ, descriptor -> {}));
            cutShort = sharing.startGet(0, buffer);
        }
        assertEquals(Outcome.DECLINED, sharing.await(cutShort));
        assertEquals(Outcome.DECLINED, sharing.await(sharing.startPut(0, buffer)));
        assertEquals(random(SIZE), sharing.get(0, ByteBuffer.allocate(SIZE)));
    }
}
