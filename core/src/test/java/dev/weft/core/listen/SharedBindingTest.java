package dev.weft.core.listen;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.weft.spi.Binding;
import java.lang.reflect.Method;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class SharedBindingTest {
    /** A default that it inherited would make the other workers offer something else than the first. */
    @Test
    void itAnswersEveryQuestionAsTheRealBindingWould() {
        assertEquals(
                List.of(),
                Stream.of(SharedBinding.class.getMethods())
                        .filter(method -> method.getDeclaringClass() == Binding.class)
                        .map(Method::getName)
                        .toList());
    }
}
