package dev.weft.it.usnic;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.weft.Node;
import dev.weft.Weft;
import dev.weft.it.harness.Child;
import dev.weft.it.harness.Command;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** What the process and the host do to libfabric, and it to them. */
class UsnicHostTest {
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
        LibfabricBuild.SYSTEM
                .useWithTestProvider(Command.weft("serve", "usnic://usnic_0"))
                .set("usnic.provider=usnic", "transports=usnic")
                .env("FAKE_USNIC_MEMLOCK_FULL", "1")
                .under("prlimit", "--memlock=65536")
                .run()
                .expectStatus(1)
                .expectText("cannot register 1128 KiB of buffers, with a memlock limit of 64 KiB", "ulimit -l");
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
