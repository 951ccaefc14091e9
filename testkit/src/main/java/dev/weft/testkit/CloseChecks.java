package dev.weft.testkit;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.ErrorCode;
import dev.weft.Node;
import dev.weft.WeftException;
import dev.weft.testkit.TransportContract.Side;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** However a connection ends, both sides learn of it, and an orderly end loses nothing. */
interface CloseChecks {
    @Test
    default void closeDrainsFirst(Rig rig) {
        Rig.Pair pair = rig.connect();
        int size = rig.largestMessage() / 20;
        IntStream.range(0, 20).forEach(number -> pair.dialler().send(number, size));
        rig.await(pair.dialler().connection().close());
        IntStream.range(0, 20).forEach(number -> pair.acceptor().expect(number, size));
        pair.acceptor().expectEndOfInput();
        pair.acceptor().expectClose();
        assertEquals(
                ErrorCode.CLOSED, rig.awaitFailure(pair.dialler().send(0, 1)).code());
    }

    @Test
    default void oneDirectionCanEndBeforeTheOther(Rig rig) {
        Rig.Pair pair = rig.connect();
        pair.dialler().send(1, 100);
        pair.dialler().connection().shutdownOutput();
        pair.acceptor().expect(1, 100);
        pair.acceptor().expectEndOfInput();
        pair.acceptor().send(2, 50_000);
        rig.await(pair.acceptor().connection().close());
        pair.dialler().expect(2, 50_000);
        pair.dialler().expectEndOfInput();
        pair.dialler().expectClose();
    }

    @Test
    default void anAbortReachesThePeerWithItsReason(Rig rig) {
        Rig.Pair pair = rig.connect();
        pair.acceptor().connection().abort("out of coffee");
        WeftException failure = rig.awaitFailure(pair.dialler().connection().closed());
        assertEquals(ErrorCode.PEER_ABORTED, failure.code());
        assertTrue(failure.toString().contains("out of coffee"), failure::toString);
    }

    @Test
    default void closingANodeDrainsItsConnections(Rig rig) {
        Rig.Pair pair = rig.connect();
        pair.acceptor().send(1, rig.largestMessage() / 4);
        rig.node(Side.LISTENER).close();
        pair.dialler().expect(1, rig.largestMessage() / 4);
        pair.dialler().expectEndOfInput();
        pair.dialler().expectClose();
    }

    @Test
    default void aConnectionOutlivesItsListener(Rig rig) {
        Rig.Pair pair = rig.connect();
        rig.listener().close();
        pair.acceptor().echo();
        pair.dialler().send(1, 50_000);
        pair.dialler().expect(1, 50_000);
    }

    @Test
    default void dialsToAClosedListenerFailWithAReason(Rig rig) {
        String peer = rig.listener().peer();
        rig.node(Side.LISTENER).close();
        // A link with no way to refuse stays silent, so this wait must be short.
        Node dialler = rig.set("connect-timeout", "500ms").node(Side.DIALLER);
        WeftException failure = rig.awaitFailure(dialler.connect(peer, (from, message) -> {}));
        assertEquals(ErrorCode.NO_PATH, failure.code(), failure::toString);
    }

    @Test
    default void connectionsCanComeAndGo(Rig rig) {
        for (int round = 0; round < Math.max(3, rig.messageCount() / 250); round++) {
            Rig.Pair pair = rig.connect();
            pair.dialler().send(round, 2_000);
            pair.acceptor().expect(round, 2_000);
            (round % 2 == 0 ? pair.dialler() : pair.acceptor()).connection().close();
            rig.await(pair.dialler().connection().closed());
            rig.await(pair.acceptor().connection().closed());
        }
    }
}
