package dev.weft.ib;

import static dev.weft.ib.LinkChecks.random;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.weft.Access;
import dev.weft.ib.LinkRig.End;
import dev.weft.ib.LinkRig.Side;
import dev.weft.it.embedding.Container;
import dev.weft.it.harness.Jdks;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

/** An application that bundles Weft can be unloaded after it has made hot native calls, by either route. */
public class UnloadingTest {
    @Test
    void itsClassLoaderIsCollected() throws IOException {
        List<Path> jdks = List.copyOf(Jdks.all());
        for (Path jdk : Set.copyOf(List.of(jdks.get(0), jdks.get(jdks.size() - 1)))) {
            InfinibandDouble.program(Container.class)
                    .with("BUNDLED", "false", Application.class.getName())
                    .onJdk(jdk)
                    .jvmOptions("-XX:SoftRefLRUPolicyMSPerMB=0")
                    .run()
                    .expectStatus(0)
                    .expectText("unloaded");
        }
    }

    public static final class Application implements Consumer<Boolean> {
        @Override
        public void accept(Boolean usesNetty) {
            try (LinkRig rig = new LinkRig()) {
                Side owners = rig.side(builder -> InfinibandDouble.attach(builder, "hca1"));
                End user = rig.connect(
                        rig.side(builder -> InfinibandDouble.attach(builder, "hca0")), owners, owners.listen());
                Sharing sharing = new Sharing(rig, user.other, Access.READ, random(200_000));
                assertEquals(random(200_000), sharing.get(0, ByteBuffer.allocateDirect(200_000)));
            } catch (Exception e) {
                throw new AssertionError(e);
            }
        }
    }
}
