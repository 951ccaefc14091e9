package dev.weft.behaviour;

import static dev.weft.behaviour.World.message;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.weft.Connection;
import dev.weft.ConnectionRequest;
import dev.weft.ErrorCode;
import dev.weft.Listener;
import dev.weft.Message;
import dev.weft.MessageHandler;
import dev.weft.Node;
import dev.weft.Worker;
import dev.weft.testkit.Faults.Cut;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A listener's application chooses workers, here on transports that cannot hand a link over. */
class WorkerChoiceTest {
    @RegisterExtension
    final World world = new World();

    private final List<ConnectionRequest> requests = new ArrayList<>();

    private Listener serve(Consumer<ConnectionRequest> choice, String... settings) {
        world.server = world.node(settings);
        world.client = world.node("transports=one,two", "connect-timeout=1m");
        return world.server.listen(World.URI, new MessageHandler() {
            @Override
            public void onRequest(ConnectionRequest request) {
                requests.add(request);
                choice.accept(request);
            }

            @Override
            public void onMessage(Connection from, Message message) {}
        });
    }

    private CompletableFuture<Connection> ask() {
        int before = requests.size();
        CompletableFuture<Connection> dialled = world.client.connect(World.URI, world.atClient);
        world.until(() -> requests.size() > before);
        return dialled;
    }

    @Test
    void diallersOfOneConnectionEachFillAllWorkers() {
        world.serve("workers=4");
        for (int i = 0; i < 4; i++) {
            world.connect();
        }
        assertEquals(
                world.server.workers(),
                world.atServer.opened.stream().map(Connection::worker).toList());
    }

    @Test
    void aConnectIsAskedAboutOnceWhateverItsLinks() {
        Listener listener = serve(
                request -> request.assign(world.server.workers().get(2), world.atServer),
                "workers=3",
                "transports=one,two");
        String address = listener.address().toString();
        world.await(world.client.reach(address));
        Connection peer = world.await(world.client.connect(address, world.atClient));
        world.one.faults().unplug().cutAll(Cut.LOUD);
        world.await(peer.send(message(1)));
        assertEquals("two", world.accepted().path().transport());
        assertSame(world.server.workers().get(2), world.accepted().worker());
        assertEquals(
                List.of(world.client.id()),
                requests.stream().map(request -> request.peer().nodeId()).toList());
        world.one.faults().plugIn();
    }

    @Test
    void theChoiceMayComeLaterAndNameAnotherNodesWorker() {
        serve(request -> {});
        Worker guest = world.node("max-message-size=1MiB").workers().get(0);
        CompletableFuture<Connection> dialled = ask();
        world.run(500);
        assertFalse(dialled.isDone());
        Connection accepted = world.await(requests.get(0).assign(guest, world.atServer));
        assertThrows(IllegalStateException.class, requests.get(0)::assign);
        Connection peer = world.await(dialled);
        assertSame(guest, accepted.worker());
        assertEquals(world.server.id(), peer.peer().nodeId());
        assertEquals(1 << 20, peer.maxMessageSize());
        world.one.faults().cutAll(Cut.LOUD);
        world.await(peer.send(message(1)));
        assertEquals(List.of(accepted), world.atServer.opened);
    }

    @Test
    void theApplicationHearsOfADiallerThatNeverComes() {
        serve(request -> {});
        world.atClient.accepting = peer -> false;
        ask();
        world.failure(
                requests.get(0).assign(world.server.workers().get(0), world.atServer),
                ErrorCode.REFUSED,
                "handshake-timeout");
    }

    @Test
    void theChosenHandlerDecidesOnThePeer() {
        serve(request -> {});
        world.atServer.accepting = peer -> false;
        CompletableFuture<Connection> dialled = ask();
        world.failure(
                requests.get(0).assign(world.server.workers().get(0), world.atServer),
                ErrorCode.REFUSED,
                "the application refused");
        world.failure(dialled, ErrorCode.REFUSED, "the application refused");
    }

    @Test
    void aChoiceThatThrowsRefusesOnlyItsConnection() {
        serve(request -> {
            if (requests.size() == 1) {
                throw new ArithmeticException();
            }
            request.assign(world.server.workers().get(0), world.atServer);
        });
        world.failure(ask(), ErrorCode.REFUSED, "onRequest threw java.lang.ArithmeticException");
        world.await(ask());
    }

    @Test
    void aWorkerOfAClosedNodeIsNamedToTheDialler() {
        Node closed = world.node();
        closed.close();
        serve(request -> request.assign(closed.workers().get(0), world.atServer));
        world.failure(ask(), ErrorCode.REFUSED, "its node is closed");
    }

    @Test
    void closingTheListenerEndsTheRequestsThatWait() {
        Listener listener = serve(request -> {});
        CompletableFuture<Connection> dialled = ask();
        listener.close();
        world.failure(dialled, ErrorCode.REFUSED, "the listener is closing");
        world.failure(
                requests.get(0).assign(world.server.workers().get(0), world.atServer),
                ErrorCode.REFUSED,
                "the listener is closing");
    }

    @Test
    void abandonedRequestsDoNotPileUp() {
        List<CompletableFuture<Connection>> assigned = new ArrayList<>();
        serve(
                request -> assigned.add(request.assign(world.server.workers().get(0), world.atServer)),
                "max-handshakes=2");
        world.atClient.accepting = peer -> false;
        for (int i = 0; i < 3; i++) {
            world.failure(ask(), ErrorCode.REFUSED, "this node's application refused");
            world.run(5);
        }
        world.failure(assigned.get(0), ErrorCode.REFUSED, "max-handshakes");
        assertFalse(assigned.get(1).isDone());
    }
}
