package dev.weft.ib;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.sun.jna.NativeLibrary;
import dev.weft.NodeBuilder;
import dev.weft.it.harness.Command;
import dev.weft.it.harness.Scratch;
import dev.weft.verbs.AsyncEvent;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Builds {@code infiniband_double.c} and the sysfs trees that go with it: one for each driver family. */
final class InfinibandDouble {
    static final String SECRET = "for the peer's eyes only";

    private static final List<String> ROCE_FAMILIES = List.of("bnxt_re", "irdma", "pvrdma", "qedr", "rxe");

    private static final String BUILT = "infiniband.double";

    private static Path folder = System.getProperty(BUILT) == null ? null : Path.of(System.getProperty(BUILT));

    private InfinibandDouble() {}

    static synchronized Path folder() {
        assumeTrue(
                Files.exists(Path.of("/usr/include/infiniband/verbs.h")) && Files.exists(Path.of("/usr/bin/gcc")),
                "needs gcc and libibverbs-dev");
        if (folder == null) {
            Path module = Path.of(System.getProperty("project.root"), "it-tests");
            Path target = Scratch.folder("infiniband-double");
            Map.of("hca0", "0x10", "hca1", "0x20", "hca2", "0x20", "locked", "0x30")
                    .forEach((name, lid) -> writePort(target, name, lid));
            for (String family : List.of("mlx5", "rdmavt", "bnxt_re", "irdma", "pvrdma", "qedr", "rxe")) {
                writePort(target.resolve(family), family + "_0", "0x10");
                writePort(target.resolve(family), family + "_1", "0x20");
            }
            Command.of("gcc", "-shared", "-fPIC", "-pthread", "-O1", "-Wall", "-Werror", "-o")
                    .with(target + "/libdouble.so", module + "/src/test/c/infiniband_double.c")
                    .run()
                    .expectStatus(0);
            folder = target;
        }
        return folder;
    }

    /** Runs a main class in another JVM, which need not build the double again. */
    static Command program(Class<?> main) {
        return Command.java(main).jvmOptions("-D" + BUILT + "=" + folder());
    }

    static String library() {
        return folder() + "/libdouble.so";
    }

    /** Writes the files of an adapter's port. On RoCE the LID becomes the last byte of its address. */
    static Path writePort(Path root, String adapter, String lid) {
        Path port = root.resolve("sys/class/infiniband/" + adapter + "/ports/1");
        Map<String, String> files = new HashMap<>(Map.of("state", "4: ACTIVE", "rate", "100 Gb/sec (4X EDR)"));
        files.putAll(
                ROCE_FAMILIES.contains(family(adapter))
                        ? Map.of(
                                "link_layer", "Ethernet",
                                "gids/0", "0000:0000:0000:0000:0000:ffff:0a09:00" + lid.substring(2),
                                "gid_attrs/types/0", "RoCE v2",
                                "pkeys/0", "0xffff")
                        : Map.of(
                                "link_layer", "InfiniBand",
                                "lid", lid,
                                "lid_mask_count", "2",
                                "gids/0", "fe80:0000:0000:0000:0002:c903:0000:00" + lid.substring(2),
                                "pkeys/0", "0x7fff",
                                "pkeys/1", "0x8042"));
        files.forEach((file, text) -> {
            try {
                Files.createDirectories(port.resolve(file).getParent());
                Files.writeString(port.resolve(file), text + "\n");
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        });
        return port;
    }

    private static String family(String adapter) {
        return adapter.substring(0, Math.max(0, adapter.lastIndexOf('_')));
    }

    static int registrations() {
        return control("double_registrations").invokeInt(new Object[0]);
    }

    /** Returns how many sends have found their receiver not ready. */
    static int stalls() {
        return control("double_stalls").invokeInt(new Object[0]);
    }

    /** Returns the MTU of the pair that was connected last. */
    static int lastPathMtu() {
        return control("double_last_path_mtu").invokeInt(new Object[0]);
    }

    /** While this is off, making a handle for a RoCE address that no adapter has blocks. */
    static void timeLookupsOut(boolean isOn) {
        control("double_time_lookups_out").invokeVoid(new Object[] {isOn ? 1 : 0});
    }

    static int lookupsWaiting() {
        return control("double_lookups_waiting").invokeInt(new Object[0]);
    }

    /** Leaves all that is sent to one adapter under way, as just after a cut; empty for none. */
    static void silence(String adapter) {
        control("double_silence").invokeVoid(new Object[] {adapter});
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

    /** Returns the bytes written since the last read. A real adapter might still hold those. */
    static long bytesUnflushed() {
        return control("double_bytes_unflushed").invokeLong(new Object[0]);
    }

    /** Returns the bytes of all messages, which leaves out reads and writes. */
    static long bytesSent() {
        return control("double_bytes_sent").invokeLong(new Object[0]);
    }

    static long bytesLocked() {
        return control("double_bytes_locked").invokeLong(new Object[0]);
    }

    /** Refuses registrations past this total, as a memlock limit does; -1 for none. */
    static void limitLocked(long bytes) {
        control("double_limit_locked").invokeVoid(new Object[] {bytes});
    }

    static void failBinds(int count) {
        control("double_fail_binds").invokeVoid(new Object[] {count});
    }

    /** Returns the calls of {@code ibv_fork_init}, which the double reports as unneeded. */
    static int forkGuards() {
        return control("double_fork_guards").invokeInt(new Object[0]);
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

    static void failDatagrams(int count) {
        control("double_fail_datagrams").invokeVoid(new Object[] {count});
    }

    @SuppressWarnings("EnumOrdinal") // The constants are in the order of the C enum.
    static void raise(String adapter, AsyncEvent.Type event) {
        control("double_raise").invokeVoid(new Object[] {adapter, event.ordinal()});
    }

    private static com.sun.jna.Function control(String name) {
        return NativeLibrary.getInstance(library()).getFunction(name);
    }

    /** Makes a node use one of the double's adapters. */
    static ObservedIb attach(NodeBuilder builder, String adapter) {
        return attach(builder, adapter, folder().resolve(family(adapter)));
    }

    static ObservedIb attach(NodeBuilder builder, String adapter, Path root) {
        ObservedIb provider = new ObservedIb(root);
        builder.discovery(false).provider(provider).set("ib.library", library()).set("ib.devices", adapter);
        return provider;
    }
}
