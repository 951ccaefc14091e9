package dev.weft.it.shm;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.it.harness.Child;
import dev.weft.it.harness.Namespace;
import dev.weft.it.harness.Soak;
import dev.weft.it.harness.Wait;
import java.time.Duration;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Ends that are killed or stopped. */
class ShmKillSoakTest extends ShmFixture {
    private static final String NAME = "shm://server";
    private static final String ENDED = "^(?:dialled|accepted) (closed|failed.*)";

    private Namespace host;

    @BeforeEach
    void makeHost() {
        host = container("64m");
    }

    @Test
    void aKilledEndIsNamedAndNothingIsLeft() {
        for (int round = 0; round < Soak.count(2, 40); round++) {
            Child server = listening(witness().on(host), NAME);
            Child client = network.start(witness().on(host));
            assertEquals("shm", connect(client, NAME, 1));
            client.tell("stream");
            client.await("^streaming");
            Child survivor = round % 2 == 0 ? server : client;
            (round % 2 == 0 ? client : server).kill();
            String end = survivor.await(ENDED).group(1);
            assertTrue(end.matches("failed: PEER_GONE.* shm .*"), end);
            awaitNothingLeft();
            survivor.kill();
            assertEquals("0", usage(host));
        }
    }

    @Test
    void diallersThatAreKilledWhileConnectingLeaveNothing() {
        Child server = listening(witness("peer-timeout=4s").on(host), NAME);
        for (int round = 0; round < Soak.count(1, 100); round++) {
            Child client = network.start(witness().on(host));
            client.tell("cycle " + NAME + " 1000000");
            server.await("^accepted open", server.count("^accepted open") + 20);
            client.kill();
            awaitNothingLeft();
        }
    }

    @Test
    void anInvitationToAStoppedListenerOutlivesNeitherEnd() {
        Child server = listening(witness().on(host), NAME);
        server.signal("STOP");
        Child client = network.start(witness().on(host));
        client.tell("connect " + NAME);
        Wait.until(() -> usage(host).matches("(?s)weft-[0-9a-f-]+\\s.*"), () -> usage(host));
        client.kill();
        server.signal("CONT");
        awaitNothingLeft();
    }

    @Test
    void aPauseOfEitherEndIsSurvived() {
        Child server = listening(witness().on(host), NAME);
        Child client = network.start(witness().on(host));
        connect(client, NAME, 1);
        client.tell("stream");
        client.await("^streaming");
        for (int round = 0; round < Soak.count(2, 40); round++) {
            Child paused = round % 2 == 0 ? server : client;
            paused.signal("STOP");
            Wait.sleep(Duration.ofMillis(800));
            paused.signal("CONT");
        }
        client.tell("finish");
        assertEquals("closed", client.await(ENDED).group(1));
        assertEquals("closed", server.await(ENDED).group(1));
        awaitNothingLeft();
    }

    private void awaitNothingLeft() {
        Wait.until(() -> usage(host).equals("0"), () -> usage(host));
    }
}
