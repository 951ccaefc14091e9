package dev.weft.it.liveness;

import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.it.harness.Command;
import dev.weft.it.harness.Namespace;
import dev.weft.it.harness.Network;
import dev.weft.it.harness.Wait;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorCompletionService;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Processes with default settings, on hosts of their own. */
abstract class LivenessFixture {
    /** Only a wait for a heartbeat or for {@code peer-timeout} takes this long, however loaded the machine is. */
    static final Duration FAR_TOO_LONG = Duration.ofSeconds(9);

    static final String EVERYWHERE = "tcp://0.0.0.0:7000";

    @RegisterExtension
    final Network network = new Network();

    /** Two hosts whose wire N joins aN (10.9.N.1) to bN (10.9.N.2), or one host twice. */
    record Hosts(Namespace a, Namespace b) {
        String transport() {
            return a.equals(b) ? "shm" : "tcp";
        }

        String uriOfA() {
            return a.equals(b) ? "tcp://127.0.0.1:7001" : "tcp://10.9.0.1:7001";
        }

        String uriOfB() {
            return a.equals(b) ? "tcp://127.0.0.1:7000" : "tcp://10.9.0.2:7000";
        }

        /** Answers with a reset on the links that exist now, and lets new ones through. */
        void resetLinks() {
            String ports = a.sh("ss -Htn state established | awk '{ sub(/.*:/, \"\", $3); printf \"%s, \", $3 }'");
            b.nft("""
                    table inet reset_links {
                      chain arriving {
                        type filter hook input priority filter
                        tcp sport { PORTS 1 } reject with tcp reset
                      }
                    }""".replace("PORTS", ports));
        }
    }

    /** A dialler on A and a listener on B. */
    record Pair(Hosts hosts, Remote dialler, Remote listener) {
        Pair connect() {
            listener.ask("listen " + EVERYWHERE);
            dialler.connect(hosts.uriOfB(), listener);
            awaitTransport(dialler.dialled, hosts);
            return this;
        }

        long closeIntact() {
            return dialler.dialled.closeIntact(listener.accepted);
        }
    }

    private Namespace host() {
        Namespace host = network.host();
        host.sh("mount -t tmpfs shm /dev/shm");
        return host;
    }

    Hosts oneHost() {
        Namespace host = host();
        return new Hosts(host, host);
    }

    Hosts twoHosts(int wires) {
        Hosts hosts = new Hosts(host(), host());
        for (int i = 0; i < wires; i++) {
            hosts.a().link("a" + i, "10.9." + i + ".1/24", hosts.b(), "b" + i, "10.9." + i + ".2/24");
        }
        return hosts;
    }

    static Command correspondent(Namespace host) {
        return Command.java(Correspondent.class).on(host);
    }

    Remote start(Command correspondent) {
        return new Remote(network.start(correspondent));
    }

    Pair startPair(Hosts hosts) {
        return new Pair(hosts, start(correspondent(hosts.a())), start(correspondent(hosts.b())));
    }

    /** A process that has just started may be too slow for the best path at first. */
    static void awaitTransport(Remote.End end, Hosts hosts) {
        Wait.until(
                () -> end.status().transport().equals(hosts.transport()),
                () -> end.status().toString());
    }

    static Duration assertPrompt(Duration time) {
        assertTrue(time.compareTo(FAR_TOO_LONG) < 0, () -> "it took " + time);
        return time;
    }

    /** Checks that the connection ends promptly with {@code code}, and returns how long after {@code start}. */
    static Duration assertEnds(Remote.End end, String code, long start) {
        Remote.Ending ending = end.awaitEnd();
        assertTrue(ending.text().startsWith(code + " "), ending.text());
        assertTrue(ending.nanoTime() - start > 0, () -> "it had ended before: " + ending.text());
        return assertPrompt(Duration.ofNanos(ending.nanoTime() - start));
    }

    /** Runs tasks that mostly wait, and fails with the first that does. */
    static void sideBySide(List<Runnable> tasks) throws InterruptedException, ExecutionException {
        ExecutorService threads = Executors.newCachedThreadPool();
        try {
            ExecutorCompletionService<Boolean> finished = new ExecutorCompletionService<>(threads);
            tasks.forEach(task -> finished.submit(task, true));
            for (int i = 0; i < tasks.size(); i++) {
                finished.take().get();
            }
        } finally {
            threads.shutdownNow();
        }
    }
}
