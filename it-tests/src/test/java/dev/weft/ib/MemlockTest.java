package dev.weft.ib;

import static dev.weft.ib.LinkChecks.random;

import dev.weft.Access;
import dev.weft.Node;
import dev.weft.NodeBuilder;
import dev.weft.Weft;
import dev.weft.ib.LinkRig.End;
import dev.weft.ib.LinkRig.Side;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.junit.jupiter.api.Test;

/** The process has a real memlock limit, and the double refuses registrations as if it kept to it. */
class MemlockTest {
    @Test
    void aRefusedRegistrationNamesTheLimitAndItsRemedy() {
        InfinibandDouble.program(MemlockTest.class)
                .under("prlimit", "--memlock=65536")
                .run()
                .expectStatus(0)
                .expectText("the memlock limit is 64 KiB, and each worker needs 5120 KiB")
                .expectText("Gets and puts on hca0:1 are copied", "The memlock limit is 64 KiB; raise it with ulimit");
    }

    public static void main(String[] arguments) throws IOException {
        InfinibandDouble.limitLocked(65_536);
        NodeBuilder builder = Weft.builder();
        InfinibandDouble.attach(builder, "hca0");
        try (Node node = builder.open()) {
            System.out.println(node.describe().transports().get(0));
        }

        InfinibandDouble.limitLocked(-1);
        try (LinkRig rig = new LinkRig()) {
            Side owners = rig.side(it -> InfinibandDouble.attach(it, "hca1"));
            End user = rig.connect(rig.side(it -> InfinibandDouble.attach(it, "hca0")), owners, owners.listen());
            Sharing sharing = new Sharing(rig, user.other, Access.READ, random(200_000));
            InfinibandDouble.limitLocked(0);
            sharing.get(0, ByteBuffer.allocateDirect(200_000));
        }
    }
}
