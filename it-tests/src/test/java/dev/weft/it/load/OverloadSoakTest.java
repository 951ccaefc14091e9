package dev.weft.it.load;

import static dev.weft.it.load.Traffic.MIB;
import static org.junit.jupiter.api.Assertions.assertAll;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.it.harness.Child;
import dev.weft.it.harness.Command;
import dev.weft.it.harness.Soak;
import java.util.List;
import java.util.Locale;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/** More is sent than a node can hold. Outside the soak, both the traffic and the heaps are smaller. */
class OverloadSoakTest extends LoadFixture {
    private static final int CROWD = Soak.count(50, 2000);

    @ParameterizedTest
    @EnumSource(names = {"TCP", "SHM"})
    void anIncastSlowsItsSendersAndFailsNone(Carrier carrier) {
        Traffic traffic = Traffic.of(Soak.count(50, 200), 1, Soak.count(4, 8) * MIB);
        send(carrier, traffic, 1, network.start(sink(carrier, traffic).jvmOptions(heap(64, 256))));
        if (Soak.isOn()) {
            Traffic wider = Traffic.of(400, 1, 8 * MIB);
            send(carrier, wider, 1, network.start(sink(carrier, wider)));
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"TCP", "SHM"})
    void aGatewayThatPausesItsClientsStillHearsItsBackend(Carrier carrier) {
        Traffic traffic = new Traffic(24, 2, MIB, Soak.count(10, 64) * MIB);
        String heap = heap(96, 4096);
        String backend = network.start(echoServer(carrier).jvmOptions(heap)).awaitListening();
        Command gateway =
                program(carrier, Gateway.class, backend, traffic.argument()).jvmOptions(heap);
        long pauses = send(carrier, traffic, 1, network.start(gateway));
        assertTrue(pauses > 0, "the backend never pushed back");
    }

    /** The limit is 32 MiB either way: by the setting, or as half of the heap. */
    @ParameterizedTest
    @CsvSource({"TCP, -Xmx1g -Dweft.max-buffered-bytes=32MiB", "SHM, -Xmx64m"})
    void copiesForPausedPeersStayWithinTheLimitAndOneMessage(Carrier carrier, String options) {
        Traffic traffic = Traffic.of(Soak.count(20, 100), Soak.count(2, 4), 8 * MIB);
        Child sink = network.start(sink(carrier, traffic).with("paused").jvmOptions("-Xmx128m"));
        Child broadcaster = network.start(program(carrier, Broadcaster.class, sink.awaitListening(), traffic.argument())
                .jvmOptions(options.split(" ")));
        assertTrue(awaitFigure(broadcaster, "stands still") < traffic.messages(), "the sender was never held up");
        sink.tell("resume");
        long growth = awaitFigure(broadcaster, "sent");
        assertTrue(growth <= 32 * MIB + traffic.largest(), "the sender grew by " + growth / MIB + " MiB");
        awaitFigure(sink, "all arrived");
    }

    @ParameterizedTest
    @MethodSource("crowdedCarriers")
    void aCrowdOfSendersFitsASmallHeap(Carrier carrier) {
        long resident = peak(carrier, CROWD, "unsampled");
        // A tenth of the everyday crowd would not fill the budget, and so is nothing to compare with.
        if (Soak.isOn()) {
            double residentRatio = compare(carrier, "resident", peak(carrier, CROWD / 10, "unsampled"), resident);
            double liveRatio =
                    compare(carrier, "live", peak(carrier, CROWD / 10, "sampled"), peak(carrier, CROWD, "sampled"));
            assertAll(
                    () -> assertTrue(liveRatio <= 1.2, "live heap and direct buffers: " + liveRatio + "x"),
                    () -> assertTrue(residentRatio <= 1.2, "resident size: " + residentRatio + "x"));
        }
    }

    static List<Carrier> crowdedCarriers() {
        return Soak.isOn() ? List.of(Carrier.values()) : List.of(Carrier.SHM_TLS);
    }

    private long peak(Carrier carrier, int senders, String mode) {
        // Few senders send as much as many, since a JVM also grows with the work that it has done.
        Traffic traffic = Traffic.of(senders, CROWD / senders, MIB);
        Child sink = network.start(sink(carrier, traffic).with(mode).jvmOptions(heap(64, 256)));
        return send(carrier, traffic, Soak.count(1, 4), sink);
    }

    private static double compare(Carrier carrier, String kind, long few, long many) {
        double ratio = (double) many / few;
        System.out.printf(
                Locale.ROOT,
                "%s, peak %s memory: %d MiB, and %d MiB with ten times the senders: %.2fx%n",
                carrier,
                kind,
                few / MIB,
                many / MIB,
                ratio);
        return ratio;
    }

    private Command sink(Carrier carrier, Traffic traffic) {
        return program(carrier, Sink.class, traffic.argument());
    }

    private static String heap(int everydayMiB, int soakMiB) {
        return "-Xmx" + Soak.count(everydayMiB, soakMiB) + "m";
    }
}
