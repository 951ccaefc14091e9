package dev.weft.it.load;

import dev.weft.it.harness.Child;
import dev.weft.it.harness.Jdks;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The application's own faults end no worker, and are not taken for those of a link. The programs do the checking. */
class ApplicationFaultTest extends LoadFixture {
    @ParameterizedTest
    @EnumSource(names = {"TCP", "SHM"})
    void aFullHeapEndsNoWorkerAndLeavesNoFutureOpen(Carrier carrier) {
        program(carrier, HeapSpike.class, echo(carrier))
                .jvmOptions("-Xmx48m", "-XX:-UseSerialGC", "-XX:+UseG1GC")
                .run()
                .expectStatus(0)
                .expectText("after the spike");
    }

    /** Arenas are tried where a JDK that has them is installed. */
    @ParameterizedTest
    @EnumSource
    void aBadBufferFailsOnlyItsOwnConnection(Carrier carrier) throws IOException {
        String peer = echo(carrier);
        List<Path> jdks = List.copyOf(Jdks.all());
        List<Child> runs = Stream.of(jdks.get(0), jdks.get(jdks.size() - 1))
                .distinct()
                .map(jdk ->
                        network.start(program(carrier, BadBuffers.class, peer).onJdk(jdk)))
                .toList();
        runs.forEach(run -> run.awaitExit().expectStatus(0).expectText("receiving into a TRUNCATED_MAPPING"));
    }

    private String echo(Carrier carrier) {
        return network.start(echoServer(carrier)).awaitListening();
    }
}
