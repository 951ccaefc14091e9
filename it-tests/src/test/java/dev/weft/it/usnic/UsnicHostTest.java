package dev.weft.it.usnic;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.weft.Node;
import dev.weft.Weft;
import dev.weft.it.harness.Child;
import dev.weft.it.harness.Command;
import dev.weft.it.harness.Namespace;
import dev.weft.it.harness.Network;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** What the process and the host do to libfabric, and it to them. */
class UsnicHostTest {
    @RegisterExtension
    final Network network = new Network();

    /** Debian's build brings a library that takes six signals, and here the test provider takes two itself. */
    @ParameterizedTest
    @MethodSource("dev.weft.it.usnic.LibfabricBuild#available")
    void theJvmKeepsItsSignalHandlers(LibfabricBuild build) {
        Command command = Command.java(Faulting.class).jvmOptions("-Xbatch").env("FAKE_USNIC_SIGNALS", "1");
        try (Child child = build.useWithTestProvider(command).start()) {
            child.await("^waiting$");
            child.signal("TERM");

            assertEquals(
                    "loaded true\nnull pointer\nstack overflow\nwaiting\nshutdown hook\n",
                    child.awaitExit().expectStatus(143).out());
        }
    }

    @Test
    void aLowMemlockLimitIsNamedWithTheNeedAndTheRemedy() {
        withMemlock(64, serve())
                .on(network.host())
                .run()
                .expectStatus(1)
                .expectText(
                        "fi_mr_reg failed for an endpoint that locks about 469 KiB", "limit of 64 KiB", "ulimit -l");
    }

    @Test
    void theRingsCountAgainstTheLimitToo() {
        withMemlock(460, serve())
                .on(network.host())
                .run()
                .expectStatus(1)
                .expectText("fi_enable failed", "limit of 460 KiB", "ulimit -l");
    }

    @Test
    void theDefaultDepthsFitTheUsualMemlockLimit() {
        Namespace host = network.host();
        Child server = network.start(withMemlock(8192, serve().set("workers=6")).on(host));
        server.awaitListening();

        withMemlock(8192, Command.weft("ping", "usnic://127.0.0.1:7000", "-c", "1"))
                .on(host)
                .run()
                .expectStatus(0);
    }

    private static Command serve() {
        return Command.weft("serve", "usnic://usnic_0:7000");
    }

    /** Runs it without the capability that lifts the limit. */
    private static Command withMemlock(int kibibytes, Command command) {
        return LibfabricBuild.SYSTEM
                .useWithTestProvider(command)
                .set("usnic.provider=usnic", "transports=usnic")
                .under("prlimit", "--memlock=" + kibibytes * 1024, "unshare", "--user");
    }

    /** Loads libfabric, and then does what the JVM needs signals for. */
    static final class Faulting {
        private Faulting() {}

        public static void main(String[] args) throws InterruptedException {
            Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("shutdown hook")));
            try (Node node = Weft.builder().set("usnic.provider", "usnic").open()) {
                System.out.println("loaded "
                        + node.describe().transports().stream()
                                .anyMatch(transport -> transport.name().equals("usnic") && transport.available()));
            }
            int[] array = {};
            for (int i = 0; i < 50_000; i++) {
                length(array);
            }
            try {
                length(null);
            } catch (NullPointerException e) {
                System.out.println("null pointer");
            }
            try {
                depth(Integer.MAX_VALUE);
            } catch (StackOverflowError e) {
                System.out.println("stack overflow");
            }
            System.out.println("waiting");
            Thread.sleep(120_000);
        }

        private static int length(int[] array) {
            return array.length;
        }

        private static int depth(int levels) {
            return levels == 0 ? 0 : depth(levels - 1) + 1;
        }
    }
}
