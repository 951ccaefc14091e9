package dev.weft.ib;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.sun.jna.NativeLibrary;
import dev.weft.NodeBuilder;
import dev.weft.it.harness.Command;
import dev.weft.it.harness.Scratch;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;

/** Builds {@code infiniband_double.c} and the sysfs tree that goes with it. */
final class InfinibandDouble {
    static final String SECRET = "for the peer's eyes only";

    private static Path folder;

    private InfinibandDouble() {}

    static synchronized Path folder() {
        assumeTrue(
                Files.exists(Path.of("/usr/include/infiniband/verbs.h")) && Files.exists(Path.of("/usr/bin/gcc")),
                "needs gcc and libibverbs-dev");
        if (folder == null) {
            Path module = Path.of(System.getProperty("project.root"), "it-tests");
            Path target = Scratch.folder("infiniband-double");
            Map.of("hca0", "0x10", "hca1", "0x20", "hca2", "0x20", "locked", "0x30")
                    .forEach(
                            (name, lid) -> writePort(target.resolve("sys/class/infiniband/" + name + "/ports/1"), lid));
            Command.of("gcc", "-shared", "-fPIC", "-O1", "-Wall", "-Werror", "-o")
                    .with(target + "/libdouble.so", module + "/src/test/c/infiniband_double.c")
                    .run()
                    .expectStatus(0);
            folder = target;
        }
        return folder;
    }

    static String library() {
        return folder() + "/libdouble.so";
    }

    private static void writePort(Path port, String lid) {
        Map.of(
                        "state", "4: ACTIVE",
                        "link_layer", "InfiniBand",
                        "rate", "100 Gb/sec (4X EDR)",
                        "lid", lid,
                        "lid_mask_count", "2",
                        "gids/0", "fe80:0000:0000:0000:0002:c903:0000:00" + lid.substring(2),
                        "pkeys/0", "0x7fff",
                        "pkeys/1", "0x8042")
                .forEach((file, text) -> {
                    try {
                        Files.createDirectories(port.resolve(file).getParent());
                        Files.writeString(port.resolve(file), text + "\n");
                    } catch (IOException e) {
                        throw new UncheckedIOException(e);
                    }
                });
    }

    static int objects() {
        return control("double_objects").invokeInt(new Object[0]);
    }

    static int handlesMade() {
        return control("double_handles_made").invokeInt(new Object[0]);
    }

    /** Returns how many transfers have held {@link #SECRET} in plain text. */
    static int secretsSeen() {
        return control("double_secrets_seen").invokeInt(new Object[0]);
    }

    static long bytesRead() {
        return control("double_bytes_read").invokeLong(new Object[0]);
    }

    static long bytesOpenToPeers() {
        return control("double_bytes_open_to_peers").invokeLong(new Object[0]);
    }

    /** Drops those of the next datagrams whose bits are set, lowest first. */
    static void dropDatagrams(int mask) {
        control("double_drop_datagrams").invokeVoid(new Object[] {mask});
    }

    /** Leaves larger sends and reads unacknowledged, like a switch with too small an MTU; -1 for none. */
    static void dropLargerThan(int bytes) {
        control("double_drop_larger_than").invokeVoid(new Object[] {bytes});
    }

    /** Makes the {@code nth} read from now succeed without its last packet; 0 for none. */
    static void cutRead(int nth) {
        control("double_cut_read").invokeVoid(new Object[] {nth});
    }

    static boolean hasCutRead() {
        return control("double_reads_until_cut").invokeInt(new Object[0]) == 0;
    }

    /**
     * Makes new pairs like those of Omni-Path and TrueScale: they accept any inline size, grant none, ignore the flag,
     * and send only at the next poll.
     */
    static void imitateRdmavt(boolean isOn) {
        control("double_imitate_rdmavt").invokeVoid(new Object[] {isOn ? 1 : 0});
    }

    static void failDatagrams(int count) {
        control("double_fail_datagrams").invokeVoid(new Object[] {count});
    }

    static void takePortDown(String adapter) {
        control("double_raise").invokeVoid(new Object[] {adapter, 0});
    }

    static void breakAdapter(String adapter) {
        control("double_raise").invokeVoid(new Object[] {adapter, 1});
    }

    private static com.sun.jna.Function control(String name) {
        return NativeLibrary.getInstance(library()).getFunction(name);
    }

    /** Makes a node use one of the double's adapters. */
    static ObservedIb attach(NodeBuilder builder, String adapter) {
        ObservedIb provider = new ObservedIb(folder());
        builder.discovery(false).provider(provider).set("ib.library", library()).set("ib.devices", adapter);
        return provider;
    }
}
