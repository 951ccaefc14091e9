package dev.weft.it.harness;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;

/** What a process left behind. Each failed expectation shows all of it. */
public record Result(String command, int status, String out, String err) {
    private static final ObjectMapper JSON = new ObjectMapper().enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS);

    /** Expects an exit status. */
    public Result expectStatus(int expected) {
        assertEquals(expected, status, this::toString);
        return this;
    }

    /** Expects each of {@code texts} on either stream. */
    public Result expectText(String... texts) {
        for (String text : texts) {
            assertTrue(out.contains(text) || err.contains(text), () -> "no '" + text + "' in " + this);
        }
        return this;
    }

    /** Expects that it printed no stack trace. */
    public Result expectNoStackTrace() {
        assertFalse((out + err).contains("\n\tat "), this::toString);
        return this;
    }

    /** Returns standard output, which must be one JSON document. */
    public JsonNode json() {
        try {
            assertFalse(out.isBlank(), this::toString);
            return JSON.readTree(out);
        } catch (JsonProcessingException e) {
            throw new AssertionError("not one JSON document: " + this, e);
        }
    }

    @Override
    public String toString() {
        return command + "\nexit status " + status + "\n--- standard output\n" + out + "--- standard error\n" + err;
    }
}
