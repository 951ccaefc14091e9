package dev.weft.it.harness;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import com.fasterxml.jackson.databind.JsonNode;
import java.nio.file.Path;
import java.util.function.UnaryOperator;

/** Saves a host, and reads it back outside of it. */
public final class SavedCopy {
    private SavedCopy() {}

    /**
     * Returns the description, which both must share.
     *
     * @param onHost puts a command on the host to save
     */
    public static JsonNode assertReadsBack(Path folder, UnaryOperator<Command> onHost, String... settings) {
        Result live = onHost.apply(Command.weft("info", "--json", "--save", folder.toString())
                        .set(settings))
                .run()
                .expectStatus(0);
        Result saved = Command.weft("info", "--json")
                .set(settings)
                .set("host.root=" + folder)
                .run()
                .expectStatus(0);
        assertEquals(live.json(), saved.json());
        assertFalse(live.err().contains("differently"), live::toString);
        return live.json();
    }
}
