package dev.weft.testkit;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.Connection;
import dev.weft.ErrorCode;
import dev.weft.Node;
import dev.weft.testkit.Faults.Cut;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntPredicate;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** One short conversation, again and again, with the link cut one byte later each time. */
class CutAtEveryByteTest {
    private final MemoryTransport network = MemoryTransport.streams("mem");
    private final Faults faults = network.faults();
    private final Simulation simulation = new Simulation(network);
    private final Party.Host host = new Party.Host();
    private final String peer =
            simulation.node(builder -> {}).listen("mem://alpha", host).peer();
    private final Node dialling = simulation.node(builder -> builder.set("connect-timeout", "3s"));

    enum Closer {
        DIALLER,
        LISTENER,
        BOTH
    }

    @AfterEach
    void closeNodes() {
        simulation.close();
    }

    @ParameterizedTest
    @CsvSource({"LOUD", "SILENT"})
    void handshake(Cut how) {
        int[] connected = {0};
        int bytes = sweep(at -> {
            faults.cutAfter(at, how);
            Party dialler = new Party();
            CompletableFuture<Connection> connecting = dialling.connect(peer, dialler);
            simulation.runUntil(connecting::isDone, () -> "connect");
            boolean wasCut = !faults.isCutPending();
            faults.cutAfter(Long.MAX_VALUE, how);
            if (connecting.isCompletedExceptionally()) {
                assertEquals(
                        ErrorCode.NO_PATH, simulation.awaitFailure(connecting).code());
                assertEquals(List.of(), dialler.events);
                assertEquals(List.of(), host.guests, "a failed connect must leave no connection at the listener");
            } else {
                connected[0]++;
                talkAndClose(dialler, Closer.DIALLER);
            }
            return wasCut;
        });
        assertTrue(connected[0] > 50 && connected[0] < bytes, connected[0] + " of " + bytes + " connected");
    }

    @ParameterizedTest
    @CsvSource({"LOUD,DIALLER", "LOUD,LISTENER", "LOUD,BOTH", "SILENT,DIALLER", "SILENT,LISTENER", "SILENT,BOTH"})
    void messagesAndClose(Cut how, Closer closer) {
        sweep(at -> {
            Party dialler = connect();
            faults.cutAfter(at, how);
            talkAndClose(dialler, closer);
            return !faults.isCutPending();
        });
    }

    @ParameterizedTest
    @CsvSource({"LOUD,LOUD", "LOUD,SILENT", "SILENT,LOUD", "SILENT,SILENT"})
    void resume(Cut first, Cut second) {
        sweep(at -> {
            Party dialler = connect();
            // The first cut falls inside a message, so the second link has half of one to finish.
            faults.cutAfter(40, first);
            dialler.send(End.message(0, 50), Party.Way.SEND);
            simulation.runUntil(() -> !faults.isCutPending(), () -> "the first cut");
            faults.cutAfter(at, second);
            talkAndClose(dialler, List.of(Closer.values()).get(at % 3));
            assertTrue(dialler.connection.counters().failovers() > 0);
            return !faults.isCutPending() || at % 3 != 0;
        });
    }

    /** Runs until the cut lies past the last byte, and returns how many runs that took. */
    private int sweep(IntPredicate wasCutAt) {
        int at = 0;
        for (boolean wasCut = true; wasCut; at++) {
            try {
                wasCut = wasCutAt.test(at);
                faults.cutAfter(Long.MAX_VALUE, Cut.LOUD);
                simulation.awaitNoLinks();
                host.guests.clear();
            } catch (AssertionError | RuntimeException e) {
                throw new AssertionError("with a cut after " + at + " bytes: " + e, e);
            }
        }
        assertTrue(at > 150, "the conversation had only " + at + " bytes");
        return at;
    }

    private Party connect() {
        Party dialler = new Party();
        simulation.await(dialling.connect(peer, dialler));
        return dialler;
    }

    private void talkAndClose(Party dialler, Closer closer) {
        assertEquals(1, host.guests.size(), "connections at the listener");
        Party listener = host.last();
        for (Party.Way way : Party.Way.values()) {
            dialler.send(End.message(1, 7 * way.name().length() % 20), way);
            listener.send(End.message(2, way.name().length()), way);
        }
        if (closer != Closer.LISTENER) {
            dialler.connection.close();
        }
        if (closer != Closer.DIALLER) {
            listener.connection.close();
        }
        simulation.runUntil(() -> dialler.isClosed() && listener.isClosed(), () -> dialler + " and " + listener);
        dialler.assertDeliveredTo(listener);
        listener.assertDeliveredTo(dialler);
        simulation.awaitNoLinks();
        assertEquals(1, host.guests.size(), "connections at the listener");
    }
}
