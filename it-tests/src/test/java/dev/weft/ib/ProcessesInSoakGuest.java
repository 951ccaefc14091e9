package dev.weft.ib;

import static dev.weft.ib.NodesInGuest.PATIENCE;
import static dev.weft.ib.NodesInGuest.assertTimesOut;
import static dev.weft.ib.NodesInGuest.impatientNode;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.Connection;
import dev.weft.Node;
import dev.weft.it.harness.Child;
import dev.weft.it.harness.Command;
import dev.weft.it.harness.Result;
import dev.weft.it.harness.Wait;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What starts too many JVMs for every run. */
class ProcessesInSoakGuest {
    @Test
    void theComparisonWithPerftestGivesFigures(@TempDir Path folder) throws IOException {
        Path weft = folder.resolve("weft");
        Files.writeString(
                weft,
                "#!/bin/sh\nexec '%s/bin/java' -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -cp '%s' dev.weft.cli.Main \"$@\"\n"
                        .formatted(System.getProperty("java.home"), System.getProperty("java.class.path")));
        assertTrue(weft.toFile().setExecutable(true));
        try (Child server = comparison(weft, "serve", "rxe1:1")) {
            Wait.until(PATIENCE, () -> server.count("^listening ") > 0 || !server.isAlive(), server::toString);
            try (Child client = comparison(weft, "compare", "rxe0:1")) {
                String table = client.awaitExit(PATIENCE.multipliedBy(2))
                        .expectStatus(0)
                        .out();
                System.out.println(table);
                assertTrue(table.matches("round .*\n1( +\\d+\\.\\d+){6}\n"), table);
            }
            server.awaitExit().expectStatus(0);
        }
    }

    private static Child comparison(Path weft, String role, String port) {
        return Command.of(System.getProperty("project.root") + "/scripts/bench-ib", role, port, "198.51.100.2")
                .set("probe-timeout=2m", "connect-timeout=2m", "handshake-timeout=2m", "suspect-timeout=1m")
                .env("BENCH_WEFT", weft.toString())
                .env("BENCH_ROUNDS", "1")
                .env("BENCH_SECONDS", "1")
                .start();
    }

    @Test
    void infoNamesTheMemlockLimitAndAMissingPermission() {
        SoftRoce.shell("chmod 0 /dev/infiniband/uverbs1");
        try (Child info = Command.weft("info", "--json")
                .set("transports=ib", "probe-timeout=2m")
                .under("prlimit", "--memlock=65536", "setpriv", "--bounding-set=-ipc_lock,-dac_override")
                .start()) {
            Result result = info.awaitExit(PATIENCE).expectNoStackTrace();
            result.expectText("the memlock limit is 64 KiB", "needs 5120 KiB", "ulimit -l unlimited");
            result.expectText("cannot open rxe1", "permission on /dev/infiniband/uverbs*");
        } finally {
            SoftRoce.shell("chmod 666 /dev/infiniband/uverbs1");
        }
    }

    @Test
    void aListenerReportsADiallerThatWasKilled() throws Exception {
        CompletableFuture<Connection> accepted = new CompletableFuture<>();
        try (Node node = impatientNode("rxe1")) {
            String peer = node.listen("ib://rxe1", (from, message) -> accepted.complete(from))
                    .peer();
            try (Child dialler = Command.java(SendOnce.class, peer).start()) {
                Wait.until(PATIENCE, () -> accepted.isDone() || !dialler.isAlive(), dialler::toString);
                assertTrue(accepted.isDone(), dialler::toString);
            }
            assertTimesOut(accepted.get());
        }
    }

    /** Starts much sooner than the command does. */
    public static final class SendOnce {
        private SendOnce() {}

        public static void main(String[] arguments) throws Exception {
            Node node = impatientNode("rxe0");
            node.connect(arguments[0], (from, message) -> {}).get().send(new byte[1]);
            Thread.sleep(PATIENCE.toMillis());
        }
    }
}
