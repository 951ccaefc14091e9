package dev.weft.it.fuzz;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Runs each fuzz target without Jazzer: on its seeds, on seeded changes of them, and on what once broke it. */
class FuzzTargetsTest {
    private static final Path FINDINGS = Path.of("src/test/resources/fuzz-findings.txt");

    static Stream<String> names() {
        return Fuzz.TARGETS.keySet().stream().sorted();
    }

    @Test
    void piecesInAnyOrderMakeTheirMessages() {
        try (SessionTarget target = new SessionTarget()) {
            target.take(SessionTarget.receivedTransfers(0).toBytes());
            assertEquals(2, target.peer.checkedMessages);
        }
    }

    @Test
    void theSeedsOfOperationsGetAsFarAsTheySay() {
        try (SessionTarget target = new SessionTarget()) {
            target.take(SessionTarget.servedRequests(0).toBytes());
            assertEquals(3, target.peer.handledCalls);
            target.take(SessionTarget.ownRequests(0).toBytes());
            assertEquals(3, target.answeredRequests);
        }
    }

    @Test
    void aSlotIsFreeOnlyOnceItsAnswerIsAcknowledged() {
        try (SessionTarget target = new SessionTarget()) {
            target.take(SessionTarget.slotUsedTwice(11).toBytes());
            assertEquals(1, target.peer.handledCalls);
            target.take(SessionTarget.slotUsedTwice(12).toBytes());
            assertEquals(1 + 2, target.peer.handledCalls);
        }
    }

    @ParameterizedTest
    @MethodSource("names")
    void noInputBreaksAPromise(String name) throws IOException {
        try (Fuzz.Target target = Fuzz.TARGETS.get(name).get()) {
            List<byte[]> inputs = new ArrayList<>(target.seeds());
            for (String line : Files.readAllLines(FINDINGS)) {
                if (line.startsWith(name + " ")) {
                    inputs.add(HexFormat.of()
                            .parseHex(line.substring(name.length()).strip()));
                }
            }
            SplittableRandom random = new SplittableRandom(1);
            for (byte[] seed : target.seeds()) {
                for (int at = 0; at < seed.length; at++) {
                    byte[] changed = seed.clone();
                    changed[at] = (byte) random.nextInt();
                    inputs.add(changed);
                    inputs.add(Arrays.copyOf(seed, at));
                }
            }
            for (byte[] input : inputs) {
                try {
                    target.take(input);
                } catch (AssertionError | RuntimeException e) {
                    throw new AssertionError(name + " " + HexFormat.of().formatHex(input) + ": " + e, e);
                }
            }
        }
    }
}
