package dev.weft.cli;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The arguments of {@code ibping} and {@code usnic-devinfo} that are judged before any device is opened. */
class TransportToolUsageTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            usnic-devinfo -d usnic_         | 2 | -d takes N or usnic_N
            usnic-devinfo -d usnic_-1       | 2 | -d takes N or usnic_N
            usnic-devinfo -d 1x             | 2 | -d takes N or usnic_N
            usnic-devinfo -d eth0           | 2 | -d takes N or usnic_N
            usnic-devinfo -h                | 0 | Usage: weft usnic-devinfo
            ibping                          | 2 | give the LID to ping
            ibping -S 12                    | 2 | -S takes no destination
            ibping 0                        | 2 | a LID must be from 1 to 0xbfff
            ibping 0xc000                   | 2 | a LID must be from 1 to 0xbfff
            ibping 0x10000000c              | 2 | is too large
            ibping 12x                      | 2 | is not a number
            ibping -c -1 12                 | 2 | is not a number
            ibping -G 0x10000000000000000   | 2 | is too large
            ibping -L -G 12                 | 2 | exclude each other
            ibping -o 0x1000000 12          | 2 | an OUI must be from 1 to 0xffffff
            ibping -t 0 12                  | 2 | a time-out must be from 1 ms
            ibping -P 255 12                | 2 | a port number must be
            ibping -s 0xc000 -G 1           | 2 | LID must be from 1 to 0xbfff
            ibping -ff -ee -c 1 -c2 0       | 2 | a LID must be from 1 to 0xbfff
            ibping -c 1 -c x 12             | 2 | 'x' is not a number
            ibping --C mlx5_0 --P 255 12    | 2 | a port number must be
            ibping --s 0xc000 --G 1         | 2 | LID must be from 1 to 0xbfff
            ibping --o=0x1000000 12         | 2 | an OUI must be from 1 to 0xffffff
            ibping --c 1 12                 | 2 | --c could be --config or --count
            ibping -z ibdiag.conf 12        | 2 | -z does not apply here
            ibping -Y 1 12                  | 2 | -Y does not apply here
            usnic-devinfo -b -b -d 0 -d x   | 2 | 'x' does not name a usNIC device
            ibping -u                       | 0 | Usage: weft ibping
            ibping --usage                  | 0 | --sm_port
            ibping -V                       | 0 | weft ibping
            ibping -ddd -d -vv -v 0         | 2 | a LID must be from 1 to 0xbfff
            ibping --Version                | 0 | weft ibping
            """)
    void answers(String arguments, int status, String text) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        PrintStream stream = new PrintStream(bytes, true, StandardCharsets.UTF_8);

        int actual = Main.run(stream, stream, arguments.split(" "));

        String output = bytes.toString(StandardCharsets.UTF_8);
        assertEquals(status, actual, output);
        assertTrue(output.contains(text), output);
    }
}
