package dev.weft.cli.raweth;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.cli.Main;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Mistakes that are found before a device is opened. */
class RawEthUsageTest {
    @ParameterizedTest
    @CsvSource({
        "bw, either --client or --server",
        "bw --client -E 02:00:00:00:00, is not a MAC address",
        "bw --client -B ff:ff:ff:ff:ff:ff, must not be a multicast",
        "lat --client -k 1 -K 2, ports need IP addresses",
        "lat --client -j 192.0.2.1 -J 2001:db8::1, of one IP family",
        "lat --client -n 0, at least 1",
        "forward -Y 0x100, from 0x0600",
        "forward -j 192.0.2.1 -J 192.0.2.2 -k 1 -K 65535 --flows 2, port 65536",
        "flow-rate -n 8193, from 1 to 8192",
        "bw -P --flows_burst 2, --flows_burst needs several flows",
        "bw -P --rate_limit 0, --rate_limit must be above 0",
        "bw -P --rate_limit 1 --rate_units k, --rate_units must be",
        "bw -Z -b --run_infinitely, does not go with -b",
        "bw -P -J 192.0.2.1 --local_ip 192.0.2.2, do not mix",
        "bw -P -T 0x100 -J 192.0.2.1, not 256",
        "bw -P -s 3000M, is too large",
        "bw -P --r, --r could be",
        "bw -P -a, -a (--all) does not apply here",
        "bw -P -x 3, -x (--gid-index) does not apply here",
        "bw -P --output=bandwidth, --output does not apply here",
        "lat -P -b, only 'raweth bw' has it",
        "flow-rate -P, never a client",
        "dump --rule port, is not one of the fields"
    })
    void aMistakeIsBadUsageWithItsReason(String words, String reason) {
        String said = refusal(words);
        assertTrue(said.contains(reason), said);
    }

    /** Each gets as far as the device, and says what it passes over. */
    @ParameterizedTest
    @CsvSource({
        "bw -P -b -D 5 -q 3 192.0.2.2, -q (--qp) has no effect",
        "lat -P -n 5000 192.0.2.1, the host '192.0.2.1' has no effect",
        "bw --client -FN -q10 --report_gbits -m 9600, -q (--qp) has no effect",
        "bw --server -l 8 --size 1K --duration 3 -f 1, -f (--margin) has no effect",
        "bw --client --ib-d=first --rate_limit 2.5 --rate_limit_type HW, limited in software",
        "bw -Z --run_infinitely -n 5, -n (--iters) has no effect",
        "bw -Z -v --server_ip 192.0.2.1 --use_hugepages, --use_hugepages has no effect",
        "lat -Z --local_ip 192.0.2.1 --remote_ip 192.0.2.2 --report_gbits, --report_gbits has no effect",
        "flow-rate -Z --local_ip 192.0.2.1 --local_port 1 --remote_port 2 -s 64, -s (--size) has no effect"
    })
    void aCommandLineOfPerftestIsTaken(String words, String note) {
        String said = refusal(words);
        assertTrue(said.contains(note) && said.contains("there is no device 'no-such-device'"), said);
    }

    @Test
    void aToolShowsItsVersion() {
        String said = run("bw -V", 0);
        assertTrue(said.startsWith("weft "), said);
    }

    private static String refusal(String words) {
        return run(words, 2);
    }

    private static String run(String words, int expectedStatus) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        PrintStream both = new PrintStream(bytes, true, StandardCharsets.UTF_8);
        int status = Main.run(both, both, ("raweth " + words + " -d no-such-device").split(" "));
        String said = bytes.toString(StandardCharsets.UTF_8);
        assertEquals(expectedStatus, status, said);
        return said;
    }
}
