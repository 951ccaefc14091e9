package dev.weft.core.loop;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

class NoInlineTest {
    @Test
    void argumentsAndResultsPass() {
        StringBuilder text = new StringBuilder();

        NoInline.<StringBuilder, String>biConsumer(StringBuilder::append).accept(text, "four");

        assertEquals(4, NoInline.toInt(StringBuilder::length).applyAsInt(text));
    }

    @Test
    void whatTheBodyThrowsIsNotWrapped() {
        Error full = new OutOfMemoryError();
        Consumer<Error> thrower = NoInline.consumer(error -> {
            throw error;
        });

        assertSame(full, assertThrows(Error.class, () -> thrower.accept(full)));
    }
}
