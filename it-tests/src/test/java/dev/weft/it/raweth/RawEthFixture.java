package dev.weft.it.raweth;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.weft.it.harness.Child;
import dev.weft.it.harness.Command;
import dev.weft.it.harness.Namespace;
import dev.weft.it.harness.Network;
import dev.weft.it.harness.Scratch;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Two hosts whose devices a0 and b0 are joined, and have no IP address of either family. */
abstract class RawEthFixture {
    static final String MAC_A = "02:00:00:00:00:0a";
    static final String MAC_B = "02:00:00:00:00:0b";
    static final String ADAPTERS = "a0=double_a0:1,b0=double_b0:1,a1=double_a1:1,b1=double_b1:1";

    private static Path verbsDouble;

    @RegisterExtension
    final Network network = new Network();

    Namespace a;
    Namespace b;

    @BeforeEach
    void makeHosts() {
        a = host();
        b = host();
        a.link("a0", "", b, "b0", "");
        a.sh("ip link set a0 address " + MAC_A);
        b.sh("ip link set b0 address " + MAC_B);
    }

    Namespace host() {
        Namespace host = network.host();
        host.sh("echo 1 >/proc/sys/net/ipv6/conf/default/disable_ipv6");
        return host;
    }

    /** Starts a command, and returns once it says that it listens. */
    Child listening(Command command) {
        Child child = network.start(command);
        child.await("^listening ");
        return child;
    }

    static Command withVerbs(Command command) {
        return command.set("raweth.backend=verbs", "raweth.verbs-library=" + verbsDouble());
    }

    static synchronized Path verbsDouble() {
        if (verbsDouble == null) {
            assumeTrue(
                    Files.exists(Path.of("/usr/include/infiniband/verbs.h"))
                            && Command.of("sh", "-c", "command -v gcc").run().status() == 0,
                    "needs gcc and libibverbs-dev");
            Path module = Path.of(System.getProperty("project.root"), "it-tests");
            Path library = Scratch.folder("verbs-double").resolve("libverbs-double.so");
            // The real library supplies the functions that raw Ethernet never calls.
            Command.of("gcc", "-O1", "-Wall", "-fno-strict-aliasing", "-shared", "-fPIC", "-o", library.toString())
                    .with(module.resolve("src/test/resources/dev/weft/it/raweth/verbs-double.c")
                            .toString())
                    .with("-Wl,--no-as-needed", "-libverbs")
                    .run()
                    .expectStatus(0);
            verbsDouble = library;
        }
        return verbsDouble;
    }
}
