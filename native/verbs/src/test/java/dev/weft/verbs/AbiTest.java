package dev.weft.verbs;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.lang.reflect.Field;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Holds every offset and constant to a C program that is compiled from the installed headers. */
class AbiTest {
    private static final String PRELUDE = """
            #include <dlfcn.h>
            #include <fcntl.h>
            #include <infiniband/verbs.h>
            #include <stdio.h>
            #define SIZE(type) sizeof(struct type)
            #define AT(type, field) offsetof(struct type, field)
            #define AT_IN_BOTH(one, other, field) (AT(one, field) == AT(other, field) ? AT(one, field) : -1)
            int main(void) {
            """;

    @Test
    void matchesTheHeaders(@TempDir Path folder) throws Exception {
        assumeTrue(
                Files.exists(Path.of("/usr/include/infiniband/verbs.h")) && Files.exists(Path.of("/usr/bin/gcc")),
                "needs gcc and libibverbs-dev");
        Map<String, Integer> expected = expectations();
        StringBuilder program = new StringBuilder(PRELUDE);
        expected.keySet().forEach(it -> program.append("printf(\"%s = %%ld\\n\", (long) (%s));\n".formatted(it, it)));
        Files.writeString(folder.resolve("abi.c"), program + "}\n");

        Process run = new ProcessBuilder("sh", "-c", "gcc -o abi abi.c && ./abi")
                .directory(folder.toFile())
                .redirectErrorStream(true)
                .start();

        assertEquals(
                expected.entrySet().stream()
                        .map(it -> it.getKey() + " = " + it.getValue() + "\n")
                        .collect(Collectors.joining()),
                new String(run.getInputStream().readAllBytes(), StandardCharsets.UTF_8));
    }

    private static Map<String, Integer> expectations() throws IllegalAccessException {
        Map<String, Integer> expected = new LinkedHashMap<>();
        for (Field field : Abi.class.getDeclaredFields()) {
            assertNotNull(field.getAnnotation(InC.class), field + " does not say what it is in C");
        }
        for (Class<?> holder : List.of(Abi.class, VerbsException.class, QueuePair.class)) {
            for (Field field : holder.getDeclaredFields()) {
                if (field.isAnnotationPresent(InC.class)) {
                    expected.put(field.getAnnotation(InC.class).value(), field.getInt(null));
                }
            }
        }
        for (int code = 0; code < CompletionStatus.values().length; code++) {
            expected.put("IBV_WC_" + CompletionStatus.of(code).name(), code);
        }
        for (int code = 0; AsyncEvent.Type.of(code) != AsyncEvent.Type.UNKNOWN; code++) {
            expected.put("IBV_EVENT_" + AsyncEvent.Type.of(code).name(), code);
        }
        for (int mtu = 256; mtu <= 4096; mtu *= 2) {
            expected.put("128 << IBV_MTU_" + mtu, mtu);
        }
        for (String type : List.of("device_attr", "port_attr", "qp_attr", "qp_init_attr", "srq_init_attr", "ah_attr")) {
            expected.put("SIZE(ibv_" + type + ") <= " + Struct.ROOM, 1);
        }
        return expected;
    }
}
