package dev.weft.testkit;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.ConnectionPath;
import dev.weft.NodeAddress;
import dev.weft.NodeDescription;
import dev.weft.PathReport;
import dev.weft.PathReport.Verdict;
import dev.weft.spi.InterfaceDescription;
import dev.weft.testkit.TransportContract.Side;
import java.util.List;
import org.junit.jupiter.api.Test;

/** An address is enough to connect, and a description is enough to judge a path. */
interface AddressChecks {
    @Test
    default void theAddressAloneOpensALinkAfterARoundTripAsText(Rig rig) {
        NodeAddress offered = rig.listener().address();
        assertEquals(offered, NodeAddress.parse(offered.toString()));
        List<NodeAddress.Entry> own = offered.entries().stream()
                .filter(entry -> entry.transport().equals(rig.transport()))
                .toList();
        Rig.Pair pair = rig.connect(new NodeAddress(offered.nodeId(), offered.host(), own).toString());
        assertEquals(
                rig.node(Side.LISTENER).id(), pair.dialler().connection().peer().nodeId());
        assertEquals(
                rig.node(Side.DIALLER).id(), pair.acceptor().connection().peer().nodeId());
    }

    @Test
    default void bothEndsNameTheirPath(Rig rig) {
        Rig.Pair pair = rig.connect();
        ConnectionPath out = pair.dialler().connection().path();
        ConnectionPath in = pair.acceptor().connection().path();
        assertTrue(usableDevices(rig, Side.DIALLER).contains(out.localDevice()), out::toString);
        assertTrue(usableDevices(rig, Side.LISTENER).contains(in.localDevice()), in::toString);
        for (ConnectionPath path : List.of(out, in)) {
            assertFalse(path.localAddress().isBlank() || path.remoteAddress().isBlank(), path::toString);
        }
    }

    private static List<String> usableDevices(Rig rig, Side side) {
        return rig.node(side).describe().transports().stream()
                .filter(status -> status.name().equals(rig.transport()))
                .flatMap(status -> status.interfaces().stream())
                .filter(InterfaceDescription::isUsable)
                .map(InterfaceDescription::device)
                .toList();
    }

    @Test
    default void aLiveProbeConfirmsThePath(Rig rig) {
        // A probe gets eight path time-outs. A silent path uses them up, so they must stay well within the patience.
        rig.set("path-timeout", Math.max(250, rig.patience().toMillis() / 48) + "ms");
        List<PathReport> paths =
                rig.await(rig.node(Side.DIALLER).reach(rig.listener().peer()));
        assertChosen(rig, paths, Verdict.CONFIRMED);
    }

    @Test
    default void reachabilityNeedsOnlyTheDescriptions(Rig rig) {
        NodeDescription from = rig.node(Side.DIALLER).describe();
        NodeDescription to = rig.node(Side.LISTENER).describe();
        List<PathReport> paths = rig.node(Side.DIALLER).reach(from, to);
        assertChosen(rig, paths, Verdict.PLAUSIBLE);
        rig.node(Side.DIALLER).close();
        assertEquals(paths, rig.node(Side.LISTENER).reach(from, to), "the verdicts of a node with other settings");
    }

    private static void assertChosen(Rig rig, List<PathReport> paths, Verdict verdict) {
        assertEquals(
                List.of(rig.transport() + " " + verdict),
                paths.stream()
                        .filter(PathReport::chosen)
                        .map(path -> path.transport() + " " + path.verdict())
                        .toList(),
                paths::toString);
    }
}
