package dev.weft.verbs;

import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.sun.jna.Platform;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class VerbsTest {
    @BeforeEach
    void needsLinux() {
        assumeTrue(Platform.isLinux(), "needs Linux");
    }

    @Test
    void namesAMissingLibrary() {
        IOException failure = assertThrows(IOException.class, () -> Verbs.load("/nowhere/libibverbs.so.1"));
        assertTrue(failure.getMessage().startsWith("cannot load /nowhere/libibverbs.so.1"), failure.getMessage());
    }

    @Test
    void namesAMissingFunction() {
        IOException failure = assertThrows(IOException.class, () -> Verbs.load("libm.so.6"));
        assertTrue(failure.getMessage().contains("ibv_"), failure.getMessage());
    }

    @Test
    void reportsTheSystemsErrorForAnAbsentDevice() throws IOException {
        assumeTrue(Files.exists(Path.of("/usr/include/infiniband/verbs.h")), "needs libibverbs-dev");
        Verbs verbs = Verbs.load(Verbs.SYSTEM_LIBRARY);
        VerbsException failure = assertThrows(VerbsException.class, () -> verbs.open("absent0"));
        int enosys = 38;
        assertTrue(Set.of(enosys, VerbsException.ENODEV).contains(failure.errno()), failure.getMessage());
    }
}
