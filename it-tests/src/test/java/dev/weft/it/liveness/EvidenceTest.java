package dev.weft.it.liveness;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.weft.it.harness.Command;
import dev.weft.it.harness.Keys;
import dev.weft.it.harness.Namespace;
import dev.weft.it.harness.Result;
import dev.weft.it.harness.Wait;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What looks like a dead peer and is none, and the reverse. */
class EvidenceTest extends LivenessFixture {
    @TempDir
    Path folder;

    @Test
    void twoPathsThatDropLargeFramesGiveWayToASlowerThird() {
        Hosts hosts = twoHosts(3);
        for (int wire = 0; wire < 3; wire++) {
            hosts.a().sh("ip address add fd09:" + wire + "::1/64 dev a" + wire);
            hosts.b().sh("ip address add fd09:" + wire + "::2/64 dev b" + wire);
        }
        Remote dialler = start(correspondent(hosts.a()).set("tcp.speed-mbps=a2=100"));
        Pair pair = new Pair(hosts, dialler, start(correspondent(hosts.b()))).connect();
        Wait.until(() -> !dialler.dialled.status().device().equals("a2"), dialler.process::toString);
        for (int wire = 0; wire < 2; wire++) {
            hosts.a().filter("a" + wire, "meta length gt 1000 drop");
            hosts.b().filter("b" + wire, "meta length gt 1000 drop");
        }

        long failovers = dialler.dialled.status().failovers();

        Duration delay = assertPrompt(dialler.dialled.deliver(100_000));

        System.out.println("The third path carried the message after " + delay.toMillis() + " ms");
        Remote.Status status = dialler.dialled.status();
        assertEquals("a2", status.device());
        assertTrue(status.failovers() - failovers < 4, () -> "it tried each address of each wire: " + dialler.process);
        assertPrompt(pair.listener().accepted.deliver(100_000));
        pair.closeIntact();
    }

    @Test
    void aLinkThroughABalancerResumesOnItsOwnServer() {
        Hosts hosts = twoHosts(1);
        Remote dialler = start(correspondent(hosts.a()));
        Remote own = start(correspondent(hosts.b()));
        Remote sibling = start(correspondent(hosts.b()));
        own.ask("listen tcp://0.0.0.0:7001");
        sibling.ask("listen tcp://0.0.0.0:7002");
        balance(hosts.b(), 7001, 7001);
        dialler.connect(hosts.uriOfB(), own);
        dialler.dialled.deliver(64);

        balance(hosts.b(), 7002, 7001);
        hosts.resetLinks();

        assertPrompt(dialler.dialled.deliver(64));
        assertEquals(1, dialler.dialled.status().failovers());
        dialler.dialled.closeIntact(own.accepted);
        Result reach = Command.weft("reach", hosts.uriOfB()).on(hosts.a()).run().expectStatus(0);
        assertFalse(reach.out().contains("restarted"), reach::toString);
    }

    /** Gives the dials to port 7000 to two ports in turn, which cannot be dialled themselves. */
    private static void balance(Namespace host, int first, int second) {
        host.nft("""
                table ip balancer
                flush table ip balancer
                table ip balancer {
                  chain guard {
                    type filter hook prerouting priority raw
                    tcp dport != 7000 drop
                  }
                  chain spread {
                    type nat hook prerouting priority dstnat
                    tcp dport 7000 dnat to 10.9.0.2 : numgen inc mod 2 map { 0 : FIRST, 1 : SECOND }
                  }
                }""".replace("FIRST", Integer.toString(first)).replace("SECOND", Integer.toString(second)));
    }

    @Test
    void aLinkThatIsResetAfterItsListenerClosedEndsAtOnce() {
        Pair pair = startPair(twoHosts(1)).connect();
        pair.listener().ask("unlisten");
        pair.dialler().dialled.deliver(64);
        long start = System.nanoTime();
        pair.hosts().resetLinks();

        pair.dialler().dialled.send(64);

        assertEnds(pair.dialler().dialled, "PEER_GONE", start);
    }

    /** The kernel's time-outs have the types of a refusal and of a close, and here not even the usual words. */
    @Test
    void underTlsAndInGermanTheKernelsTimeOutsAreSurvivedAndAKillIsKnown() {
        Hosts hosts = twoHosts(1);
        String[] tls =
                Keys.settings(folder).entrySet().stream().map(Object::toString).toArray(String[]::new);
        Remote dialler = start(inGerman(correspondent(hosts.a())).set(tls));
        Remote listener = start(inGerman(correspondent(hosts.b())).set(tls));
        dialler.connect(listener.ask("listen " + hosts.uriOfB()), listener);
        dialler.dialled.stream();
        listener.accepted.stream();
        for (Namespace host : List.of(hosts.a(), hosts.b())) {
            host.sh("cd /proc/sys/net/ipv4", "echo 1 >tcp_retries2", "echo 1 >tcp_syn_retries");
        }

        hosts.a().cut("a0");
        hosts.b().cut("b0");
        Wait.sleep(Duration.ofSeconds(4));
        hosts.a().restore("a0");
        hosts.b().restore("b0");
        dialler.dialled.deliver(64);

        // A process that dies with bytes unread resets its links.
        listener.process.signal("STOP");
        dialler.dialled.send(64);
        assertEnds(dialler.dialled, "PEER_GONE", listener.kill());
    }

    /** The C library picks its words by the locale's name alone, so a copy of any locale will do. */
    private Command inGerman(Command command) {
        assumeTrue(
                Files.exists(Path.of("/usr/share/locale/de/LC_MESSAGES/libc.mo")),
                "needs the C library's translations, libc-l10n");
        Command.of("cp", "-rT", "/usr/lib/locale/C.utf8", folder + "/de_DE.UTF-8")
                .run()
                .expectStatus(0);
        return command.env("LOCPATH", folder.toString())
                .env("LC_ALL", "de_DE.UTF-8")
                .env("LANGUAGE", "de");
    }
}
