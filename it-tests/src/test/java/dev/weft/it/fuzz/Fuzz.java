package dev.weft.it.fuzz;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/** What {@code scripts/fuzz} runs. Jazzer finds the two {@code fuzzer} methods by name. */
public final class Fuzz {
    static final Map<String, Supplier<Target>> TARGETS = Map.of(
            "address", AddressTarget::new,
            "handshake", HandshakeTarget::new,
            "session", SessionTarget::new,
            "datagram", DatagramTarget::new,
            "frame", FrameTarget::new);

    private static Target chosen;

    /** A parser under test. It throws if an input breaks a promise. */
    interface Target extends AutoCloseable {
        void take(byte[] input) throws IOException;

        /** Returns well-formed inputs to start from. */
        List<byte[]> seeds();

        @Override
        default void close() {}
    }

    private Fuzz() {}

    /** Takes the target's name, and the folder to write its seeds to. */
    public static void fuzzerInitialize(String[] arguments) throws IOException {
        chosen = TARGETS.get(arguments[0]).get();
        List<byte[]> seeds = chosen.seeds();
        for (int i = 0; i < seeds.size(); i++) {
            Files.write(Path.of(arguments[1], "seed-" + i), seeds.get(i));
        }
    }

    public static void fuzzerTestOneInput(byte[] input) throws IOException {
        chosen.take(input);
    }
}
