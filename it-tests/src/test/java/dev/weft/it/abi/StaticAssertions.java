package dev.weft.it.abi;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.io.OutputStream;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.function.UnaryOperator;

/** A C file that compiles only if Java's constants agree with the headers. Nothing runs, so any target will do. */
final class StaticAssertions {
    private final StringBuilder source = new StringBuilder("""
            #define _GNU_SOURCE
            #include <stddef.h>
            #define SIZE(type) sizeof(struct type)
            #define AT(type, field) offsetof(struct type, field)
            #define AT_IN_BOTH(one, other, field) (AT(one, field) == AT(other, field) ? AT(one, field) : -1)
            """);

    /** Takes the names of the headers, with spaces between them. */
    StaticAssertions(String headers) {
        for (String header : headers.split(" ", -1)) {
            if (header.matches("(infiniband|rdma)/.*")) {
                assumeTrue(Files.exists(Path.of("/usr/include", header)), "needs the header " + header);
            }
            source.append("#include <").append(header).append(">\n");
        }
    }

    StaticAssertions holds(String condition) {
        source.append("_Static_assert(%s, \"%s\");\n".formatted(condition, condition));
        return this;
    }

    StaticAssertions equal(String expression, Field constant) throws IllegalAccessException {
        constant.setAccessible(true);
        String type = constant.getType() == long.class ? "long long" : "int";
        return holds("(%s) (%s) == %dLL".formatted(type, expression, constant.getLong(null)));
    }

    /** Checks the constants whose names match, which are C's own or as {@link #inC} reads them. */
    StaticAssertions named(String className, String names) throws ReflectiveOperationException {
        return named(className, names, StaticAssertions::inC);
    }

    StaticAssertions named(String className, String names, UnaryOperator<String> toC)
            throws ReflectiveOperationException {
        List<Field> constants = constantsOf(className).stream()
                .filter(field -> field.getName().matches(names))
                .toList();
        assertFalse(constants.isEmpty(), className + " has no constant like " + names);
        for (Field constant : constants) {
            equal(toC.apply(constant.getName()), constant);
        }
        return this;
    }

    /** Checks constants by a table with lines of the form {@code NAME = C expression}. */
    StaticAssertions listed(String className, String table) throws ReflectiveOperationException {
        for (String line : table.lines().toList()) {
            String[] sides = line.split(" = ", 2);
            equal(sides[1], Class.forName(className).getDeclaredField(sides[0]));
        }
        return this;
    }

    /** Checks that each struct fits in the bytes that the class sets aside as its {@code ROOM}. */
    StaticAssertions fit(String className, String structs) throws ReflectiveOperationException {
        Field room = Class.forName(className).getDeclaredField("ROOM");
        room.setAccessible(true);
        for (String struct : structs.split(" ", -1)) {
            holds("SIZE(" + struct + ") <= " + room.getInt(null));
        }
        return this;
    }

    static List<Field> constantsOf(String className) throws ClassNotFoundException {
        return Arrays.stream(Class.forName(className).getDeclaredFields())
                .filter(field -> Modifier.isStatic(field.getModifiers())
                        && field.getType().isPrimitive())
                .toList();
    }

    /** {@code A__B} is the offset of member {@code b} in {@code struct a}, and {@code SIZEOF_A} is the struct's size. */
    static String inC(String name) {
        String lower = name.toLowerCase(Locale.ROOT);
        if (name.startsWith("SIZEOF_")) {
            return "SIZE(" + lower.substring("SIZEOF_".length()) + ")";
        }
        return name.contains("__") ? "AT(" + lower.replace("__", ", ") + ")" : name;
    }

    void compileWith(String compiler) throws IOException, InterruptedException {
        assumeTrue(Files.exists(Path.of("/usr/bin", compiler)), "needs " + compiler);
        Path ownHeaders = Path.of(System.getProperty("project.root"), "transport-usnic/src/test/c");
        Process process = new ProcessBuilder(compiler, "-fsyntax-only", "-I" + ownHeaders, "-xc", "-")
                .redirectErrorStream(true)
                .start();
        try (OutputStream input = process.getOutputStream()) {
            input.write(source.toString().getBytes(StandardCharsets.UTF_8));
        }
        String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
        assertEquals(0, process.waitFor(), output);
    }
}
