package dev.weft.it.load;

import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.it.harness.Child;
import dev.weft.it.harness.Command;
import dev.weft.it.harness.Result;
import dev.weft.it.harness.Soak;
import java.io.IOException;
import java.net.URI;
import java.time.Duration;
import org.junit.jupiter.api.Test;

/** Between two processes, every add counts once, every call is handled once, and no late put overwrites newer bytes. */
class OperationsAcrossCutsSoakTest {
    private static final int CUTS = Soak.count(30, 1_000);

    private static Command program(Class<?> main, String transport, String... arguments) {
        return Command.java(main, arguments).jvmOptions("-Dweft.transports=" + transport);
    }

    private static void runClerk(String transport, String peer) {
        try (Child clerk = program(Clerk.class, transport, peer, "" + CUTS).start()) {
            Result result =
                    clerk.awaitExit(Duration.ofMinutes(Soak.count(2, 20))).expectStatus(0);
            assertTrue(result.out().matches("[1-9]\\d+ adds, [1-9]\\d+ calls and [1-9].*\n"), result::toString);
            System.out.print(transport + ": " + result.out());
        }
    }

    @Test
    void onTcp() throws IOException {
        try (Child ledger = program(Ledger.class, "tcp").start();
                CuttingRelay relay = new CuttingRelay(URI.create(ledger.awaitListening()))) {
            runClerk("tcp", relay.uri());
        }
    }

    @Test
    void onSharedMemory() {
        try (Child ledger = program(Ledger.class, "shm").start()) {
            runClerk("shm", ledger.awaitListening());
        }
    }
}
