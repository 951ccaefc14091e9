package dev.weft.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.util.stream.Stream;

/** A finished run of the command. */
record Run(int status, String out, String err) {
    /** Runs the command in this JVM. The line is split at spaces; further arguments are taken whole. */
    static Run weft(String line, Object... more) {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        ByteArrayOutputStream err = new ByteArrayOutputStream();
        String[] args = Stream.concat(
                        Stream.of(line.split(" ")), Stream.of(more).map(Object::toString))
                .toArray(String[]::new);
        int status = Main.run(new PrintStream(out), new PrintStream(err), args);
        return new Run(status, out.toString(UTF_8), err.toString(UTF_8));
    }

    Run expect(int expected) {
        assertEquals(expected, status, this::toString);
        assertFalse(err.contains("\tat "), this::toString);
        return this;
    }

    Run prints(String text) {
        assertTrue(out.contains(text), this::toString);
        return this;
    }

    Run complains(String text) {
        assertTrue(err.contains(text), this::toString);
        return this;
    }

    /** Returns standard output, which must be exactly one document. */
    JsonNode json() throws IOException {
        JsonNode json = new ObjectMapper()
                .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
                .readTree(out);
        assertTrue(json.isObject(), this::toString);
        return json;
    }
}
