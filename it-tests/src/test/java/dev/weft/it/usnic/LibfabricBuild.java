package dev.weft.it.usnic;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.weft.it.harness.Child;
import dev.weft.it.harness.Command;
import dev.weft.it.harness.Result;
import dev.weft.it.harness.Scratch;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.stream.Stream;

/** The builds of libfabric that the tests run on. */
enum LibfabricBuild {
    /** The system's own. */
    SYSTEM,
    /** conda-forge's 2.6, which holds the real usnic provider. */
    CONDA_FORGE;

    private static final Path CACHE = Path.of(System.getProperty("user.home"), ".cache/weft/libfabric-2");
    private static Path testProvider;

    /** Returns the builds that this machine can have: conda-forge's only with micromamba. */
    static Stream<LibfabricBuild> available() {
        boolean hasMicromamba =
                Command.of("sh", "-c", "command -v micromamba").run().status() == 0;
        return hasMicromamba ? Stream.of(values()) : Stream.of(SYSTEM);
    }

    /** Returns the value for {@code usnic.library}, after installing the library if need be. */
    synchronized String library() {
        if (this == SYSTEM) {
            assumeTrue(Files.exists(Path.of("/usr/include/rdma/providers/fi_prov.h")), "needs libfabric-dev");
            return "libfabric.so.1";
        }
        Path complete = CACHE.resolve("installed");
        if (!Files.exists(complete)) {
            // Two test JVMs may come here at once.
            String install = "mkdir -p \"${0%/*}\" && exec 9>\"$0.lock\" && flock 9 && test -e \"$1\" && exit;"
                    + " rm -rf \"$0\" && micromamba create -qy -p \"$0\" --override-channels -c conda-forge"
                    + " libfabric=2.6.0 && touch \"$1\"";
            try (Child micromamba = Command.of("sh", "-c", install, CACHE.toString(), complete.toString())
                    .start()) {
                Result result = micromamba.awaitExit(Duration.ofMinutes(4));
                assumeTrue(result.status() == 0, () -> "cannot install conda-forge's libfabric: " + result);
            }
        }
        return CACHE.resolve("lib/libfabric.so.1").toString();
    }

    /** Makes the command use this build. */
    Command use(Command command) {
        return command.env("WEFT_USNIC_LIBRARY", library());
    }

    /** Makes the command use this build, with the test provider as its {@code usnic}. */
    Command useWithTestProvider(Command command) {
        return use(command).env("FI_PROVIDER_PATH", testProvider().toString());
    }

    private static synchronized Path testProvider() {
        if (testProvider == null) {
            SYSTEM.library();
            assumeTrue(Files.exists(Path.of("/usr/bin/gcc")), "needs gcc");
            Path root = Path.of(System.getProperty("project.root"));
            Path folder = Scratch.folder("usnic-test-provider");
            Command.of(root.resolve("transport-usnic/src/test/c/build").toString(), folder.toString())
                    .run()
                    .expectStatus(0);
            testProvider = folder;
        }
        return testProvider;
    }
}
