package dev.weft.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.util.List;
import org.junit.jupiter.api.Test;

class OutputTest {
    private final ByteArrayOutputStream out = new ByteArrayOutputStream();
    private final ByteArrayOutputStream err = new ByteArrayOutputStream();

    private Output output(boolean terminal) {
        return new Output(new PrintStream(out), new PrintStream(err), terminal);
    }

    @Test
    void columnsAlignAndCellsStayText() {
        Table table = new Table("NAME", "MTU", "NOTE")
                .alignRight(1)
                .row("lo", 65536, "")
                .detail("why: ", "a\nb")
                .row("\033c", 9, "x");
        assertEquals(
                List.of("NAME     MTU  NOTE", "lo     65536", "    why: a\\x0ab", "\\x1bc      9  x"), table.lines());
    }

    @Test
    void progressShowsOnlyOnATerminalAndIsErasedByAResult() {
        output(false).progress("half");
        assertEquals("", err.toString(UTF_8));

        Output terminal = output(true);
        terminal.progress("half");
        terminal.line("done");
        assertEquals("\033[Khalf\r\033[K", err.toString(UTF_8));
        assertEquals("done", out.toString(UTF_8).strip());
    }

    @Test
    void figuresKeepThreeDigitsAcrossTheirUnits() {
        assertEquals("999 ns", Units.time(999));
        assertEquals("1.00 us", Units.time(999.6));
        assertEquals("10.0 us", Units.time(9996));
        assertEquals("3600 s", Units.time(3.6e12));
        assertEquals("1.25 GB/s", Units.bandwidth(1.25e9));
        assertEquals("0 B", Units.size(0));
        assertEquals("1025 B", Units.size(1025));
        assertEquals("1 MiB", Units.size(1 << 20));
    }
}
