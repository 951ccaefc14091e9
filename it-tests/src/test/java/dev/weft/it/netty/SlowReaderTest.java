package dev.weft.it.netty;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.weft.it.harness.Child;
import dev.weft.it.harness.Command;
import dev.weft.it.harness.Wait;
import java.time.Duration;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Channels with auto-read off are sent more than their JVM can hold, and lose nothing. */
class SlowReaderTest {
    @ParameterizedTest
    @CsvSource({"100, 4, auto", "300, 1, tcp"})
    void everythingArrivesOnceReadingIsTurnedOn(int channels, int mebibytes, String transports) {
        String size = Integer.toString(mebibytes << 20);
        try (Child sink = Command.java(Sink.class, size).jvmOptions("-Xmx256m").start();
                Child source = Command.java(Source.class, sink.awaitListening(), size)
                        .with(Source.Script.MANY_CHANNELS.name(), Integer.toString(channels))
                        .jvmOptions("-Xmx256m", "-Dweft.transports=" + transports)
                        .start()) {
            source.await("^writing$");
            Wait.sleep(Duration.ofSeconds(2));
            sink.tell("read");

            sink.await("^(complete|ended)", channels);
            source.tell("close"); // Not sooner, since close-timeout would then limit how long the reading may take.
            sink.await("^ended", channels);
            assertEquals(0, sink.count("^failed|OutOf\\w*MemoryError"), sink::toString);
            assertEquals(channels, sink.count("^ended after " + size + " bytes"), sink::toString);
            source.awaitExit().expectStatus(0).expectNoStackTrace();
        }
    }
}
