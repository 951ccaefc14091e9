package dev.weft.it.shipping;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** The check of listed breaks can fail, in each of its ways. */
class ChangelogTest {
    private static final String TEXT = """
            ## Since bbbbbbb

            ### Breaks

            - `stop` replaces `pause`.
              Upgrade: call `stop`.
              API: `a.B.pause()`,
              `a.B.pause(int,long)`
            - `send` throws. Upgrade: catch it.

            ### Other changes

            - It is faster.

            ## Since aaaaaaa

            ### Breaks

            - `C` is gone. Upgrade:
              API: `a.C`
            """;

    private final Changelog latest = new Changelog(TEXT, "bbbbbbb0123");

    @Test
    void listedBreaksPass() {
        assertEquals(List.of(), latest.problems(Set.of("a.B.pause()", "a.B.pause(int,long)")));
    }

    @Test
    void anEarlierReleasesEntryExcusesNothing() {
        assertEquals(
                List.of("broken, but not listed: a.C"),
                latest.problems(Set.of("a.B.pause()", "a.B.pause(int,long)", "a.C")));
    }

    @Test
    void aStaleEntryFails() {
        assertEquals(List.of("listed, but not broken: a.B.pause(int,long)"), latest.problems(Set.of("a.B.pause()")));
    }

    @Test
    void anEntryNeedsAnUpgradeStep() {
        assertEquals(
                List.of("no upgrade step: `C` is gone. Upgrade:\n  API: `a.C`"),
                new Changelog(TEXT, "aaaaaaa0123").problems(Set.of("a.C")));
    }
}
