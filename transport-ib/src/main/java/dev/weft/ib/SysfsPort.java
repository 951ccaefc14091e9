package dev.weft.ib;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One folder {@code sys/class/infiniband/ADAPTER/ports/NUMBER}. What is missing or unreadable reads as empty. */
record SysfsPort(String adapter, int number, Path folder) {
    /** The kernel fills a table from its lowest free slot, and one can have a thousand. */
    private static final int EMPTY_SLOTS_AT_END = 64;

    private static final int LAST_SLOT = 255;

    /** One slot of the GID table, and the network device that a RoCE GID belongs to. */
    record GidEntry(int index, Gid gid, String networkDevice) {}

    static List<SysfsPort> all(Path root) throws IOException {
        List<SysfsPort> ports = new ArrayList<>();
        Path adapters = root.resolve("sys/class/infiniband");
        for (String adapter : namesIn(adapters)) {
            Path folder = adapters.resolve(adapter).resolve("ports");
            for (String number : namesIn(folder)) {
                if (number.matches("[1-9]\\d{0,2}")) {
                    ports.add(new SysfsPort(adapter, Integer.parseInt(number), folder.resolve(number)));
                }
            }
        }
        return ports;
    }

    /** Returns the file through which libibverbs uses an adapter, if the kernel offers one. */
    static Optional<Path> deviceFile(Path root, String adapter) throws IOException {
        Path devices = root.resolve("sys/class/infiniband_verbs");
        return namesIn(devices).stream()
                .filter(name -> read(devices.resolve(name).resolve("ibdev")).equals(adapter))
                .map(name -> root.resolve("dev/infiniband").resolve(name))
                .findFirst();
    }

    /** Returns the IPoIB devices of a port. Their hardware addresses have 20 bytes, and end in the port's GUID. */
    static List<String> ipoibDevices(Path root, Gid gid) throws IOException {
        Path devices = root.resolve("sys/class/net");
        String address = "(\\p{XDigit}{2}:){12}"
                + HexFormat.ofDelimiter(":")
                        .formatHex(ByteBuffer.allocate(Long.BYTES)
                                .putLong(gid.id())
                                .array());
        return namesIn(devices).stream()
                .filter(name -> read(devices.resolve(name).resolve("address")).matches(address))
                .toList();
    }

    private static List<String> namesIn(Path folder) throws IOException {
        if (!Files.isDirectory(folder)) {
            return List.of();
        }
        try (Stream<Path> entries = Files.list(folder)) {
            return entries.map(entry -> entry.getFileName().toString()).sorted().toList();
        }
    }

    String name() {
        return adapter + ":" + number;
    }

    /** Returns whether {@code selector} is its name or its adapter's. */
    boolean isNamedBy(String selector) {
        return selector.equals(adapter) || selector.equals(name());
    }

    String text(String file) {
        return read(folder.resolve(file));
    }

    String adapterText(String file) {
        return read(folder.resolve("../..").resolve(file));
    }

    OptionalInt integer(String file) {
        try {
            return OptionalInt.of(Integer.decode(text(file)));
        } catch (NumberFormatException e) {
            return OptionalInt.empty();
        }
    }

    /** Returns the word of a file such as {@code 4: ACTIVE}. */
    String word(String file) {
        String text = text(file);
        return text.substring(text.indexOf(':') + 1).strip();
    }

    boolean isRoce() {
        return text("link_layer").equals("Ethernet");
    }

    List<GidEntry> gids() {
        boolean roce = isRoce();
        List<GidEntry> entries = new ArrayList<>();
        int last = LAST_SLOT;
        for (int index = 0; index <= last; index++) {
            GidEntry entry = gid(index, roce);
            if (entry != null) {
                entries.add(entry);
                last = Math.min(LAST_SLOT, index + EMPTY_SLOTS_AT_END);
            }
        }
        return entries;
    }

    @Nullable
    GidEntry gid(int index, boolean roce) {
        Gid gid;
        try {
            gid = Gid.parse(text("gids/" + index), 0);
        } catch (IllegalArgumentException e) {
            return null;
        }
        // An InfiniBand port shows its subnet prefix also in the slots that have no GUID.
        if (gid.id() == 0 && (!roce || gid.prefix() == 0 || gid.prefix() == Gid.LINK_LOCAL_PREFIX)) {
            return null;
        }
        if (!roce) {
            return new GidEntry(index, gid, "");
        }
        String type = text("gid_attrs/types/" + index);
        if (type.isEmpty() && Files.isDirectory(folder.resolve("gid_attrs/types"))) {
            return null;
        }
        return new GidEntry(
                index, new Gid(gid.prefix(), gid.id(), type.endsWith("v2") ? 2 : 1), text("gid_attrs/ndevs/" + index));
    }

    /** Returns the partition keys by their index. A port without a table is in the default partition. */
    Map<Integer, Integer> partitions() throws IOException {
        if (!Files.isDirectory(folder.resolve("pkeys"))) {
            return Map.of(0, 0xffff);
        }
        Map<Integer, Integer> keys = new TreeMap<>();
        for (String slot : namesIn(folder.resolve("pkeys"))) {
            int key = integer("pkeys/" + slot).orElse(0) & 0xffff;
            if ((key & 0x7fff) != 0 && slot.matches("\\d{1,4}")) {
                keys.put(Integer.parseInt(slot), key);
            }
        }
        return keys;
    }

    private static String read(Path file) {
        try {
            return new String(Files.readAllBytes(file), StandardCharsets.UTF_8).strip();
        } catch (IOException e) {
            return "";
        }
    }
}
