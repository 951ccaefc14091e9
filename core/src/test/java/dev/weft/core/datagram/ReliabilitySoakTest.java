package dev.weft.core.datagram;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.spi.Binding;
import dev.weft.spi.ListenRequest;
import dev.weft.spi.StreamLink;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Seeded runs over a network that loses, repeats, reorders, pads and damages packets. */
class ReliabilitySoakTest {
    private static final int RUNS = Boolean.getBoolean("soak") ? 50_000 : 1_000;
    private static final long SECOND = 1_000_000_000;

    @Test
    void everyByteArrivesOnceAndInOrder() {
        for (long seed = 0; seed < RUNS; seed++) {
            try {
                run(seed);
            } catch (AssertionError | IOException | RuntimeException e) {
                throw new AssertionError("seed " + seed + ": " + e, e);
            }
        }
    }

    private static void run(long seed) throws IOException {
        SimulatedNetwork network = new SimulatedNetwork(seed);
        SplittableRandom random = network.random;
        network.loss = (seed % 7) * 0.05;
        network.duplication = random.nextInt(3) * 0.1;
        network.corruption = random.nextInt(3) * 0.03;
        network.fullQueue = random.nextInt(3) * 0.1;
        network.latencyNanos = 1L << random.nextInt(10, 24);
        network.jitterNanos = network.latencyNanos * random.nextInt(4);
        network.isChecksummed = random.nextInt(4) == 0;
        network.wrapsSoon = random.nextBoolean();
        ReliablePort listening = network.newPort(random.nextInt(256, 2000));
        ReliablePort dialling = network.newPort(random.nextInt(256, 2000));

        List<Talker> ends = new ArrayList<>();
        List<ByteArrayOutputStream> said = new ArrayList<>();
        List<StreamLink> accepted = new ArrayList<>();
        for (int links = random.nextInt(1, 4); links > 0; links--) {
            Talker dialler = new Talker();
            Talker acceptor = new Talker();
            Binding binding = listening.listen(
                    new ListenRequest(Optional.empty(), false, List.of(SimulatedNetwork.DEVICE)), link -> {
                        accepted.add(link);
                        return acceptor.accepted(link);
                    });
            dialler.link =
                    dialling.dial(SimulatedNetwork.DEVICE, binding.addresses().get(0), dialler);
            ends.addAll(List.of(dialler, acceptor));
            said.addAll(List.of(new ByteArrayOutputStream(), new ByteArrayOutputStream()));
        }

        for (int messages = 0; messages < 30; messages++) {
            int end = random.nextInt(ends.size());
            byte[] message = new byte[random.nextInt(1 << random.nextInt(1, 18))];
            random.nextBytes(message);
            said.get(end).writeBytes(message);
            ends.get(end).say(message);
            network.runFor(random.nextLong(4 * network.latencyNanos));
        }
        assertTrue(
                network.runUntil(
                        () -> IntStream.range(0, ends.size())
                                .allMatch(end -> ends.get(end).isConnected
                                        && ends.get(end ^ 1).heard.size()
                                                >= said.get(end).size()),
                        120 * SECOND),
                "the transfer stalled");

        network.runFor(60 * SECOND);
        for (int end = 0; end < ends.size(); end++) {
            assertNull(ends.get(end).failure);
            assertArrayEquals(
                    said.get(end).toByteArray(), ends.get(end ^ 1).heard.toByteArray());
        }
        assertEquals(ends.size() / 2, accepted.size(), "links accepted");
        assertEquals(Long.MAX_VALUE, dialling.nanosUntilDeadline(), "an idle port has no deadline");
        assertEquals(Long.MAX_VALUE, listening.nanosUntilDeadline(), "an idle port has no deadline");

        ends.forEach(end -> end.link.close());
        network.runFor(5 * SECOND);
        assertEquals(0, network.openLinks, "links left open in the plugin");
    }
}
