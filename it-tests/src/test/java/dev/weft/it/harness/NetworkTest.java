package dev.weft.it.harness;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The failover tests would pass without a fault, so this shows that the faults are real. */
class NetworkTest {
    @RegisterExtension
    final Network network = new Network();

    @Test
    void aCutSilencesALinkUntilItIsRestored() {
        Namespace a = network.host();
        Namespace b = network.host();
        a.link("a0", "10.9.0.1/24", b, "b0", "10.9.0.2/24");
        assertEquals("a0\nlo\n", a.sh("ls /sys/class/net"));
        assertTrue(isAnswered(a, "30"));
        b.cut("b0");
        assertFalse(isAnswered(a, "0.3"));
        b.restore("b0");
        assertTrue(isAnswered(a, "30"));
    }

    private static boolean isAnswered(Namespace from, String seconds) {
        return Command.of("timeout", seconds, "bash", "-c", ": </dev/tcp/10.9.0.2/9")
                .env("LC_ALL", "C")
                .on(from)
                .run()
                .err()
                .contains("refused");
    }
}
