package dev.weft.raweth.frame;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.weft.raweth.text.IpText;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** tshark reads every combination of headers as it was meant, and finds nothing to warn about. */
class TsharkTest {
    private static final Path TSHARK = Path.of("/usr/bin/tshark");
    private static final String GOOD = "1";
    private static final List<String> FIELDS = List.of(
            "eth.src",
            "vlan.id",
            "vlan.priority",
            "vlan.dei",
            "ip.src",
            "ip.dsfield",
            "ip.ttl",
            "ip.len",
            "ip.checksum.status",
            "ipv6.src",
            "ipv6.tclass",
            "ipv6.flow",
            "ipv6.hlim",
            "ipv6.plen",
            "udp.dstport",
            "udp.length",
            "udp.checksum.status",
            "tcp.dstport",
            "tcp.len",
            "tcp.checksum.status");

    private final ByteBuffer capture = ByteBuffer.allocate(1 << 20);
    private final List<String> expected = new ArrayList<>();

    @Test
    void everyCombinationIsAccepted(@TempDir Path folder) throws Exception {
        assumeTrue(Files.isExecutable(TSHARK), "needs tshark");
        capture.putInt(0xA1B2C3D4).putInt(0x0002_0004).putLong(0).putInt(65_535).putInt(1);
        for (boolean tagged : List.of(false, true)) {
            for (String headers : List.of("length", "type", "4", "4 udp", "4 tcp", "6", "6 udp", "6 tcp")) {
                for (int payload : List.of(0, 1, 5, 46, 333, 1440, 8900)) {
                    // After a length, tshark wants an LLC header, which is the caller's payload.
                    if (!headers.equals("length") || (payload >= 5 && payload <= 1500)) {
                        add(tagged, headers, payload);
                    }
                }
            }
        }
        Path file = Files.write(folder.resolve("frames.pcap"), Arrays.copyOf(capture.array(), capture.position()));
        List<String> command = new ArrayList<>(List.of(TSHARK.toString(), "-n", "-r", file.toString(), "-T", "fields"));
        command.addAll(List.of("-Y", "!_ws.malformed && !(_ws.expert.severity >= \"Warning\")"));
        Stream.of("ip", "udp", "tcp").forEach(name -> command.add("-o" + name + ".check_checksum:TRUE"));
        FIELDS.forEach(field -> command.add("-e" + field));
        Path errors = folder.resolve("errors");
        Process tshark =
                new ProcessBuilder(command).redirectError(errors.toFile()).start();
        List<String> seen = tshark.inputReader(StandardCharsets.UTF_8)
                .lines()
                .map(line ->
                        line.replaceAll("0x0+", "0x").replaceAll("\t+", " ").strip())
                // Newer versions print a flag as a word.
                .map(line -> line.replace("True", "1"))
                .toList();
        assertEquals(0, tshark.waitFor(), Files.readString(errors));
        assertEquals(String.join("\n", expected), String.join("\n", seen));
    }

    private void add(boolean tagged, String headers, int payload) {
        int port = 61_000 + expected.size();
        FrameBuilder builder = new FrameBuilder()
                .macs(0x0200_0000_000AL, 0x0200_0000_000BL)
                .tos(0x28)
                .ttl(99);
        String fields = "02:00:00:00:00:0a" + (tagged ? " 77 5 1" : "");
        if (tagged) {
            builder.vlan(77, 5, true);
        }
        int segment = payload + (headers.endsWith("udp") ? 8 : headers.endsWith("tcp") ? 20 : 0);
        if (headers.equals("type")) {
            builder.etherType(0x88B5);
        } else if (headers.startsWith("4")) {
            builder.ip(IpText.parse("192.0.2.1"), IpText.parse("192.0.2.2"));
            fields += " 192.0.2.1 0x28 99 " + (20 + segment) + " " + GOOD;
        } else if (headers.startsWith("6")) {
            builder.ip(IpText.parse("2001:db8::1"), IpText.parse("2001:db8::2")).flowLabel(0xABCDE);
            fields += " 2001:db8::1 0x28 0xabcde 99 " + segment;
        }
        if (headers.endsWith("udp")) {
            builder.udp(60_001, port);
            fields += " " + port + " " + segment + " " + GOOD;
        } else if (headers.endsWith("tcp")) {
            builder.tcp(60_001, port);
            fields += " " + port + " " + payload + " " + GOOD;
        }
        int start = capture.position() + 16;
        // The first bytes stay zero, which no dissector takes for its own protocol.
        for (int i = 16; i < payload; i++) {
            capture.put(start + builder.headerLength() + i, (byte) (i * 37));
        }
        int length = builder.build(capture, start, payload);
        capture.putInt(expected.size()).putInt(0).putInt(length).putInt(length).position(start + length);
        expected.add(fields);
    }
}
