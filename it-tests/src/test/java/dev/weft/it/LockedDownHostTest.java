package dev.weft.it;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.weft.it.harness.Command;
import dev.weft.it.harness.Namespace;
import dev.weft.it.harness.Network;
import dev.weft.it.harness.Result;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Hosts on which JNA's library cannot be unpacked in the usual places, for a user with no passwd entry. */
class LockedDownHostTest {
    private static final String SERVER = "tcp://127.0.0.1:7000";
    private static final String REMEDY = "jna.tmpdir";

    @RegisterExtension
    final Network network = new Network();

    @TempDir
    Path root;

    private Namespace host;

    @BeforeEach
    void startHost() {
        host = network.host();
        host.sh("mount -t tmpfs shm /dev/shm");
    }

    /** The checkout may be under /tmp or the home, so the mounts are elsewhere, and Java is pointed at them. */
    private void mount(String tmpOptions, String homeOptions) {
        host.sh(
                "cd '" + root + "'",
                "mkdir tmp home work",
                "mount -t tmpfs -o " + tmpOptions + " tmp tmp",
                "mount -t tmpfs -o " + homeOptions + " home home");
    }

    private Command weft(String... arguments) {
        return Command.weft(arguments)
                .jvmOptions("-Djava.io.tmpdir=" + root.resolve("tmp"))
                .under("env", "-u", "XDG_CACHE_HOME", "-u", "XDG_RUNTIME_DIR", "HOME=" + root.resolve("home"))
                .under("unshare", "--map-user=54321", "--map-group=54321", "--wd=" + root.resolve("work"))
                .on(host);
    }

    private void expectNothingLeft() {
        assertEquals("", host.sh("find '" + root + "' -mindepth 2"));
    }

    @Test
    void tcpCarriesOnAndTheOthersSayWhyNot() {
        mount("ro", "noexec");
        network.start(weft("serve", SERVER)).awaitListening();

        Result ping = weft("ping", SERVER, "-c", "1").run().expectStatus(0).expectText("tcp");
        weft("info")
                .run()
                .expectStatus(0)
                .expectText("/tmp: Read-only file system", "/home: mounted noexec", REMEDY)
                .expectNoStackTrace();

        assertEquals("", ping.err());
        expectNothingLeft();
    }

    @ParameterizedTest
    @CsvSource({
        "ro,      usnic-devinfo,      Read-only file system",
        "size=4k, raweth bw --server -d a0, No space left on device"
    })
    void aToolFailsInOneLine(String options, String command, String reason) {
        mount(options, options);
        host.link("a0", "", host, "b0", "");

        Result result = weft(command.split(" ", -1)).run().expectStatus(1).expectText(reason, REMEDY);

        assertEquals(1, result.err().lines().count(), result.toString());
        expectNothingLeft();
    }

    @ParameterizedTest
    @CsvSource({"rw, noexec", "noexec, rw"})
    void oneUsableFolderIsEnough(String tmpOptions, String homeOptions) {
        mount(tmpOptions, homeOptions);

        weft("info").set("transports=shm").run().expectStatus(0).expectText("shm        available");
        expectNothingLeft();
    }

    @Test
    void theRemedyWorks() {
        mount("ro", "ro");

        weft("info")
                .jvmOptions("-Djna.tmpdir=.")
                .set("transports=shm")
                .run()
                .expectStatus(0)
                .expectText("shm        available");
        expectNothingLeft();
    }
}
