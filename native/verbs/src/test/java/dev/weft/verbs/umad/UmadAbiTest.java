package dev.weft.verbs.umad;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.lang.reflect.Field;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class UmadAbiTest {
    private static final String HEADERS = """
            #include <errno.h>
            #include <infiniband/sa.h>
            #include <infiniband/umad.h>
            #include <infiniband/umad_sa.h>
            #include <infiniband/umad_types.h>
            #include <stddef.h>
            """;

    @Test
    void everyOffsetAndConstantMatchesTheInstalledHeaders(@TempDir Path folder) throws Exception {
        assumeTrue(
                Stream.of("/usr/bin/gcc", "/usr/include/infiniband/umad.h", "/usr/include/infiniband/sa.h")
                        .allMatch(file -> Files.exists(Path.of(file))),
                "needs gcc, libibumad-dev and libibverbs-dev");
        StringBuilder program = new StringBuilder(HEADERS);
        for (Field field : UmadAbi.class.getDeclaredFields()) {
            String expression = field.getName()
                    .replaceFirst("^SIZEOF_(.+)", "sizeof(struct $1)")
                    .replaceFirst("(.+)__(.+)", "offsetof(struct $1, $2)");
            program.append("_Static_assert((int) %s == %d, \"%s\");\n"
                    .formatted(
                            expression.contains("(") ? expression.toLowerCase(Locale.ROOT) : expression,
                            field.getInt(null),
                            field.getName()));
        }
        Path source = Files.writeString(folder.resolve("abi.c"), program);

        Process gcc = new ProcessBuilder("gcc", "-fsyntax-only", source.toString())
                .redirectErrorStream(true)
                .start();

        String output = new String(gcc.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
        assertEquals(0, gcc.waitFor(), output);
    }
}
