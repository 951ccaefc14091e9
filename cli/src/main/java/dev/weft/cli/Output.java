package dev.weft.cli;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.core.util.DefaultIndenter;
import com.fasterxml.jackson.core.util.DefaultPrettyPrinter;
import com.fasterxml.jackson.core.util.Separators;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.weft.spi.PeerText;
import java.io.PrintStream;
import java.io.PrintWriter;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Where a command writes: results to standard output, as text or as one JSON document, and all else to standard error.
 * Control characters are escaped. Any thread.
 */
public final class Output {
    private static final String ERASE_TO_END_OF_LINE = "\033[K";
    private static final int PROGRESS_WIDTH = 79;

    private final PrintWriter out;
    private final PrintWriter err;
    private final boolean terminal;
    private boolean json;
    private boolean documentWritten;
    private boolean progressShown;

    Output(PrintStream out, PrintStream err, boolean terminal) {
        this.out = new PrintWriter(out, true, StandardCharsets.UTF_8);
        this.err = new PrintWriter(err, true, StandardCharsets.UTF_8);
        this.terminal = terminal;
    }

    /** Returns an empty JSON object, to fill and give to {@link #document}. */
    public static ObjectNode object() {
        return JsonNodeFactory.instance.objectNode();
    }

    /** Returns whether {@code --json} was given. */
    public synchronized boolean isJson() {
        return json;
    }

    /** Prints a line of the result; with {@code --json}, does nothing. */
    public synchronized void line(String text) {
        if (!json) {
            clearProgress();
            out.println(escapeLines(text));
        }
    }

    /** Like {@link #line}, indented by a tab. */
    public synchronized void tabbedLine(String text) {
        if (!json) {
            clearProgress();
            out.println("\t" + PeerText.escape(text));
        }
    }

    /** Says what is about to run: as a line of the result or, with {@code --json}, on standard error. */
    public synchronized void heading(String text) {
        if (json) {
            note(text);
        } else {
            line(text);
        }
    }

    /** Prints a table of the result; with {@code --json}, does nothing. */
    public synchronized void table(Table table) {
        table.lines().forEach(this::line);
    }

    /** With {@code --json}, prints the one document: a JSON tree, map or record. Otherwise does nothing. */
    public synchronized void document(Object document) {
        if (!json) {
            return;
        }
        if (documentWritten) {
            throw new IllegalStateException("a command prints only one document");
        }
        clearProgress();
        Separators separators = Separators.createDefaultInstance()
                .withObjectFieldValueSpacing(Separators.Spacing.AFTER)
                .withArrayEmptySeparator("")
                .withObjectEmptySeparator("");
        try {
            out.println(new ObjectMapper()
                    .writer(new DefaultPrettyPrinter(separators)
                            .withArrayIndenter(DefaultIndenter.SYSTEM_LINEFEED_INSTANCE))
                    .with(JsonWriteFeature.ESCAPE_NON_ASCII)
                    .writeValueAsString(document));
        } catch (JsonProcessingException e) {
            throw new IllegalArgumentException(e);
        }
        documentWritten = true;
    }

    /** Prints a line to standard error. */
    public synchronized void note(String text) {
        clearProgress();
        err.println(escapeLines(text));
    }

    /** Replaces the progress line, if standard error is a terminal. Any other output erases it. */
    public synchronized void progress(String text) {
        if (terminal) {
            String line = PeerText.escape(text);
            err.print(ERASE_TO_END_OF_LINE + line.substring(0, Math.min(line.length(), PROGRESS_WIDTH)) + "\r");
            err.flush();
            progressShown = true;
        }
    }

    /** Erases the progress line. */
    public synchronized void clearProgress() {
        if (progressShown) {
            err.print(ERASE_TO_END_OF_LINE);
            err.flush();
            progressShown = false;
        }
    }

    /** Wraps a terminal so that a log line replaces the progress line instead of mixing with it. */
    static PrintStream erasingProgress(PrintStream terminal) {
        return new PrintStream(terminal, true, StandardCharsets.UTF_8) {
            @Override
            public void println(@Nullable String line) {
                super.println(ERASE_TO_END_OF_LINE + line);
            }
        };
    }

    synchronized void useJson(boolean json) {
        this.json = json;
    }

    synchronized boolean owesDocument() {
        return json && !documentWritten;
    }

    PrintWriter out() {
        return out;
    }

    PrintWriter err() {
        return err;
    }

    private static String escapeLines(String text) {
        return Arrays.stream(text.split("\n", -1)).map(PeerText::escape).collect(Collectors.joining("\n"));
    }
}
