package dev.weft.cli.raweth;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.cli.Main;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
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
        "dump --rule port, is not one of the fields"
    })
    void aMistakeIsBadUsageWithItsReason(String words, String reason) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        PrintStream both = new PrintStream(bytes, true, StandardCharsets.UTF_8);
        int status = Main.run(both, both, ("raweth " + words + " -d no-such-device").split(" "));
        String said = bytes.toString(StandardCharsets.UTF_8);
        assertEquals(2, status, said);
        assertTrue(said.contains(reason), said);
    }
}
