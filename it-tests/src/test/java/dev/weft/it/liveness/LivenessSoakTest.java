package dev.weft.it.liveness;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.weft.it.harness.Soak;
import dev.weft.it.harness.Wait;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

/**
 * Cuts, pauses and kills between processes with default settings. It checks outcomes, and reports times. {@code -Dcuts}
 * and {@code -Dpairs} set the number of cuts, and of the pairs of processes that share them.
 */
class LivenessSoakTest extends LivenessFixture {
    private static final Duration SECOND = Duration.ofSeconds(1);

    private enum Traffic {
        STREAM_FROM_THE_DIALLER,
        STREAM_FROM_THE_LISTENER,
        LONE_MESSAGE_FROM_THE_LISTENER
    }

    @Test
    void aCutIsFoundAndLosesNothingWhicheverSideSends() throws Exception {
        int cuts = Integer.getInteger("cuts", Soak.count(12, 1000));
        int pairs = Integer.getInteger("pairs", Soak.count(3, 9));
        Delays all = new Delays("Cuts, until the data was acknowledged", SECOND);
        Map<Traffic, Delays> byTraffic = new EnumMap<>(Traffic.class);
        AtomicLong messages = new AtomicLong();
        List<Runnable> tasks = new ArrayList<>();
        for (int i = 0; i < pairs; i++) {
            Traffic traffic = Traffic.values()[i % Traffic.values().length];
            Delays delays = byTraffic.computeIfAbsent(traffic, key -> new Delays("  " + key, SECOND));
            Pair pair = startPair(twoHosts(2)).connect();
            int share = (cuts + i) / pairs;
            Random random = new Random(i);
            tasks.add(() -> {
                for (Duration delay : cutInTurn(pair, traffic, share, random)) {
                    all.add(delay);
                    delays.add(delay);
                }
                messages.addAndGet(pair.closeIntact());
            });
        }
        sideBySide(tasks);
        all.report();
        byTraffic.values().forEach(Delays::report);
        System.out.println("  all of " + messages + " messages arrived once, whole and in order");
    }

    private static List<Duration> cutInTurn(Pair pair, Traffic traffic, int cuts, Random random) {
        Hosts hosts = pair.hosts();
        Remote.End sender =
                traffic == Traffic.STREAM_FROM_THE_DIALLER ? pair.dialler().dialled : pair.listener().accepted;
        boolean isLone = traffic == Traffic.LONE_MESSAGE_FROM_THE_LISTENER;
        if (!isLone) {
            sender.stream();
        }
        List<Duration> delays = new ArrayList<>();
        for (int i = 0; i < cuts; i++) {
            sender.deliver(64);
            // After a long quiet, the dialler has no reason to expect a message.
            Wait.sleep(Duration.ofMillis(isLone && i % 9 == 0 ? 2500 : 20 + random.nextInt(100)));
            String device = pair.dialler().dialled.status().device();
            String farDevice = device.replace('a', 'b');
            int way = i % 4;
            if (way == 0 || way == 1) {
                hosts.a().cut(device);
            }
            if (way == 0 || way == 2) {
                hosts.b().cut(farDevice);
            }
            if (way == 3) {
                hosts.b().sh("ip link set " + farDevice + " down");
            }

            delays.add(assertPrompt(sender.deliver(64)));
            // The listener learns what has arrived a moment before the dialler counts itself as moved.
            Remote.End dialled = pair.dialler().dialled;
            Wait.until(FAR_TOO_LONG, () -> !dialled.status().device().equals(device), () -> "still on " + device);

            if (way == 3) {
                hosts.b().sh("ip link set " + farDevice + " up");
                hosts.a().awaitUp(device);
                hosts.b().awaitUp(farDevice);
            } else {
                hosts.a().restore(device);
                hosts.b().restore(farDevice);
            }
        }
        return delays;
    }

    @Test
    void aPauseOfEitherEndCausesNoFailover() throws Exception {
        int pairs = Soak.count(2, 4);
        int pausesEach = Soak.count(4, 50);
        List<Runnable> tasks = new ArrayList<>();
        for (int i = 0; i < pairs; i++) {
            Pair pair = startPair(i % 2 == 0 ? twoHosts(2) : oneHost()).connect();
            tasks.add(() -> pauseInTurn(pair, pausesEach));
        }
        sideBySide(tasks);
        System.out.println("Pauses of 700 ms: " + pairs * pausesEach + ", over tcp and shm, with no failover");
    }

    private static void pauseInTurn(Pair pair, int pauses) {
        Remote.End dialled = pair.dialler().dialled;
        Remote.End accepted = pair.listener().accepted;
        dialled.deliver(64);
        Remote.Status before = dialled.status();
        for (int i = 0; i < pauses; i++) {
            if (i == pauses / 2) {
                dialled.stream();
                accepted.stream();
            }
            Remote paused = i % 2 == 0 ? pair.listener() : pair.dialler();
            Remote.End awake = i % 2 == 0 ? dialled : accepted;
            paused.process.signal("STOP");
            awake.send(64);
            Wait.sleep(Duration.ofMillis(700));
            paused.process.signal("CONT");
            awake.deliver(64);
            // A search that began in the pause gets the time to end.
            Wait.sleep(Duration.ofMillis(200));
            Remote.Status after = dialled.status();
            assertEquals(before.failovers(), after.failovers(), pair.dialler().process::toString);
            assertEquals(before.device(), after.device());
        }
        pair.closeIntact();
    }

    /** Each victim has dialled the survivor and been dialled by it, so one kill is seen in both roles. */
    @Test
    void aKilledPeerIsKnownAtBothEnds() {
        List<Watch> watches = List.of(new Watch(twoHosts(2)), new Watch(oneHost()));
        int rounds = Soak.count(2, 50);
        watches.forEach(Watch::startVictim);
        for (int round = 0; round < rounds; round++) {
            boolean isBusy = round % 2 == 1;
            watches.forEach(watch -> watch.connect(isBusy));
            watches.forEach(Watch::kill);
            if (round + 1 < rounds) {
                // They start while the listeners wait for the dead to come back.
                watches.forEach(Watch::startVictim);
            }
            watches.forEach(Watch::awaitListener);
        }
        watches.forEach(watch -> watch.atDialler.report());
        watches.forEach(watch -> watch.atListener.report());
    }

    private final class Watch {
        final Delays atDialler;
        final Delays atListener;
        private final Hosts hosts;
        private final Remote survivor;
        private Remote victim;
        private long killedAt;

        Watch(Hosts hosts) {
            this.hosts = hosts;
            atDialler = new Delays("Kills over " + hosts.transport() + ", at the dialler", Duration.ofMillis(100));
            atListener = new Delays("Kills over " + hosts.transport() + ", at the listener", Duration.ofSeconds(2));
            survivor = start(correspondent(hosts.a()));
            survivor.ask("listen tcp://0.0.0.0:7001");
        }

        void startVictim() {
            victim = start(correspondent(hosts.b()));
        }

        void connect(boolean isBusy) {
            new Pair(hosts, survivor, victim).connect();
            victim.connect(hosts.uriOfA(), survivor);
            awaitTransport(survivor.accepted, hosts);
            for (Remote.End end : List.of(survivor.dialled, survivor.accepted)) {
                if (isBusy) {
                    end.stream();
                }
                end.deliver(64);
            }
        }

        void kill() {
            killedAt = victim.kill();
            atDialler.add(assertEnds(survivor.dialled, "PEER_GONE", killedAt));
            victim.process.close();
        }

        void awaitListener() {
            atListener.add(assertEnds(survivor.accepted, "PEER_GONE", killedAt));
            survivor.dialled.hush();
            survivor.accepted.hush();
        }
    }
}
