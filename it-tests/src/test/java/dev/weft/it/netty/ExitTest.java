package dev.weft.it.netty;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.weft.it.harness.Child;
import dev.weft.it.harness.Command;
import dev.weft.it.harness.Wait;
import dev.weft.it.netty.Source.Script;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A completed write arrives although its JVM ends, as on a socket. */
class ExitTest {
    private static final String SIZE = Integer.toString(3 << 20);

    /** The peer starts to read only after the close, which therefore must not wait for it. */
    @ParameterizedTest
    @CsvSource({
        "EXIT, tcp",
        "EXIT, auto",
        "RETURN_FROM_MAIN, auto",
        "SHUT_DOWN_GRACEFULLY, auto",
        "EXIT_ON_THE_LOOP, auto",
        "WRITE_AND_CLOSE_IN_A_HOOK, auto"
    })
    void aClosedChannelDeliversEverythingAndEndsInOrder(Script script, String transports) {
        try (Child sink = sink().start();
                Child source = source(sink, script)
                        .jvmOptions("-Dweft.transports=" + transports)
                        .start()) {
            source.await("^written$");
            sink.tell("read");

            source.awaitExit().expectStatus(0).expectNoStackTrace();
            assertEquals(SIZE, sink.await("^ended after (\\d+)").group(1), sink::toString);
            assertEquals(0, sink.count("^failed"), sink::toString);
        }
    }

    @ParameterizedTest
    @CsvSource({"EXIT_WITHOUT_CLOSE", "EXIT_IN_THE_MIDDLE_OF_A_FLUSH"})
    void aChannelThatIsLeftOpenDeliversEverything(Script script) {
        try (Child sink = sink().start()) {
            sink.tell("read");

            source(sink, script).run().expectStatus(0).expectNoStackTrace();
            assertEquals("complete", sink.await("^(complete|failed.*)$").group());
        }
    }

    @Test
    void aPeerThatNeverReadsHoldsUpTheExitForCloseTimeoutAndTheLossIsLogged() {
        try (Child sink = sink().jvmOptions("-Dweft.receive-window=64KiB").start()) {
            source(sink, Script.EXIT)
                    .jvmOptions("-Dweft.close-timeout=500ms")
                    .run()
                    .expectStatus(0)
                    .expectText("close-timeout");
        }
    }

    @Test
    void aSilentPeerThatHasEverythingDoesNotHoldUpTheExit() {
        try (Child sink = sink().start();
                Child source = source(sink, Script.EXIT_WHEN_TOLD)
                        .jvmOptions("-Dweft.close-timeout=1h", "-Dweft.peer-timeout=1h")
                        .start()) {
            sink.tell("read");
            sink.await("^complete$");
            Wait.sleep(Duration.ofSeconds(3)); // The channel is idle.
            sink.signal("STOP");

            source.tell("exit");
            source.awaitExit().expectStatus(0);
        }
    }

    private static Command sink() {
        return Command.java(Sink.class, SIZE);
    }

    private static Command source(Child sink, Script script) {
        return Command.java(Source.class, sink.awaitListening(), SIZE, script.name());
    }
}
