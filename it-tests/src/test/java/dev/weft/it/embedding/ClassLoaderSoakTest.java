package dev.weft.it.embedding;

import dev.weft.it.harness.Child;
import dev.weft.it.harness.Command;
import dev.weft.it.harness.Soak;
import java.time.Duration;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** An application whose nodes are closed can be unloaded. */
class ClassLoaderSoakTest {
    @ParameterizedTest
    @EnumSource
    void itsClassLoaderIsCollected(Container.Layout layout) {
        try (Child container = Command.java(
                        Container.class, layout.name(), Boolean.toString(Soak.isOn()), Tenant.class.getName())
                // The JDK's caches hold classes softly, which means until memory is short.
                .jvmOptions("-XX:SoftRefLRUPolicyMSPerMB=0")
                .start()) {
            container.awaitExit(Duration.ofMinutes(3)).expectStatus(0).expectText("unloaded");
        }
    }
}
