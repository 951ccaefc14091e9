package dev.weft.cli;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class UsageTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            pnig                                          | pnig
            ping                                          | PEER
            ping tcp://127.0.0.1:1 -c 0                   | at least 1
            ping tcp://127.0.0.1:1 -s -1                  | not a size
            ping tcp://127.0.0.1:1 -s 2G                  | not a size
            ping tcp://127.0.0.1:1 -s big                 | not a size
            ping tcp://127.0.0.1:1 -i NaN                 | not a number of seconds
            ping tcp://127.0.0.1:1 -i 1e400               | not a number of seconds
            ping weft:AAAA                                | bad node address
            ping tpc://127.0.0.1:1                        | tpc
            perf tcp://127.0.0.1:1 --test speed           | BANDWIDTH
            perf tcp://127.0.0.1:1 --seconds 0            | more than 0
            demo --seconds 0                              | more than 0
            serve nonsense                                | nonsense
            info --set progress                           | KEY=VALUE
            info --set conect-timeout=5s                  | connect-timeout
            info --config no-such.conf                    | no-such.conf
            info --plugins no-such-folder                 | no-such-folder
            reach a.json                                  | two different files
            reach a.json a.json                           | two different files
            reach a.json tcp://127.0.0.1:1                | two different files
            reach no-such.json other.json                 | no-such.json
            """)
    void aMistakeIsExplainedWithStatusTwoAndOneDocument(String line, String explanation) throws IOException {
        Run run = Run.weft(line, "--json").expect(2).complains(explanation);
        assertTrue(run.json().get("error").asText().contains(explanation), run::toString);
    }

    @Test
    void withoutJsonAMistakeLeavesStandardOutputEmpty() {
        assertEquals(
                "", Run.weft("pnig").expect(2).complains("serve, ping, perf").out());
    }

    @Test
    void theVersionNeedsNoCommand() {
        Run run = Run.weft("--version").expect(0);
        assertTrue(run.out().matches("weft \\S+\\R"), run::toString);
    }

    @ParameterizedTest
    @ValueSource(strings = {"demo", "info", "serve", "ping", "perf", "reach"})
    void everyCommandTakesTheSharedOptions(String command) {
        Run.weft(command, "--help")
                .expect(0)
                .prints("--config")
                .prints("--set")
                .prints("--plugins")
                .prints("--json");
    }
}
