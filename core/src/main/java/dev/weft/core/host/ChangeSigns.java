package dev.weft.core.host;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ReadableByteChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.stream.Stream;
import java.util.zip.CRC32C;

/**
 * Checksums of the few files that show most changes to a host's networks. Java cannot subscribe to the kernel's notices,
 * and these cost a small part of a whole reading. None of them makes a driver ask its firmware. For one thread at a time.
 */
public final class ChangeSigns {
    /** The IPv6 routes are left out: their file holds use counts, and is slow to read on a large host. */
    private static final List<String> TABLES = List.of("route", "fib_trie", "if_inet6");

    private final ByteBuffer buffer = ByteBuffer.allocate(4096);
    private final CRC32C checksum = new CRC32C();
    private final List<Path> tables;
    private final Path devices;

    public ChangeSigns(Path root) {
        this.tables = TABLES.stream().map(root.resolve("proc/net")::resolve).toList();
        this.devices = root.resolve("sys/class/net");
    }

    /** Returns a number that changes with the addresses and the IPv4 routes. */
    public long ofAddresses() {
        return of(tables);
    }

    /** Returns a number that changes with the state or MTU of one of these network devices. */
    public long ofLinks(Collection<String> names) {
        return of(names.stream()
                .map(devices::resolve)
                .flatMap(device -> Stream.of(device.resolve("operstate"), device.resolve("mtu")))
                .toList());
    }

    private long of(List<Path> files) {
        checksum.reset();
        for (Path file : files) {
            try (ReadableByteChannel content = Files.newByteChannel(file)) {
                while (content.read(buffer.clear()) >= 0) {
                    checksum.update(buffer.flip());
                }
            } catch (IOException absent) {
                checksum.update(0);
            }
        }
        return checksum.getValue();
    }
}
