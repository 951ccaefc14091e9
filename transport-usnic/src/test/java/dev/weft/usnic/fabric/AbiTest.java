package dev.weft.usnic.fabric;

import dev.weft.usnic.Tools;
import java.lang.reflect.Field;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class AbiTest {
    @Test
    void everyOffsetAndConstantMatchesTheInstalledHeaders(@TempDir Path folder) throws Exception {
        StringBuilder program = new StringBuilder("#include \"provider.h\"\n#include <signal.h>\n");
        for (Field field : Abi.class.getDeclaredFields()) {
            program.append(check("(long long) " + inC(field.getName()) + " == " + field.getLong(null) + "LL"));
        }
        for (String struct : List.of("fi_av_attr", "fi_cq_attr", "fi_cq_err_entry", "fi_usnic_info", "sigaction")) {
            program.append(check("sizeof(struct " + struct + ") <= " + Structs.ROOM));
        }
        program.append(check("offsetof(struct sigaction, sa_handler) == 0"));
        Path source = Files.writeString(folder.resolve("abi.c"), program);

        Tools.compile("gcc", "-fsyntax-only", "-I" + Tools.SOURCES, source.toString());
    }

    private static String inC(String name) {
        String[] parts = name.toLowerCase(Locale.ROOT).split("__", -1);
        if (name.startsWith("V2__")) {
            return "offsetof(struct fi_usnic_info, ui.v2.ui_" + parts[1] + ")";
        }
        if (name.startsWith("SIZEOF_")) {
            return "sizeof(struct " + parts[0].substring("SIZEOF_".length()) + ")";
        }
        return parts.length == 2 ? "offsetof(struct " + parts[0] + ", " + parts[1] + ")" : name;
    }

    private static String check(String condition) {
        return "_Static_assert(" + condition + ", \"" + condition + "\");\n";
    }
}
