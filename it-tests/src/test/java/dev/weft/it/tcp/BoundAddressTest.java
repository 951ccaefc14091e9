package dev.weft.it.tcp;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.weft.Connection;
import dev.weft.Node;
import dev.weft.NodeAddress;
import dev.weft.Weft;
import dev.weft.it.harness.Child;
import dev.weft.it.harness.Command;
import java.io.IOException;
import java.util.Set;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Where raw Ethernet listens beside TCP, on a host with two networks. */
class BoundAddressTest extends TcpFixture {
    private static final String ALL = "transports=shm,raweth,tcp";

    /** Listens on a URI, and prints the node address. */
    public static final class Server {
        private Server() {}

        public static void main(String[] arguments) throws IOException {
            try (Node node = Weft.builder()
                    .set("transports", "shm,raweth,tcp")
                    .set("workers", "2")
                    .set("interfaces", arguments[1])
                    .open()) {
                System.out.println("listening "
                        + node.listen(arguments[0], Connection::send).address());
                System.in.readAllBytes();
            }
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            tcp://10.9.0.2:7000  | ''    | b0
            tcp://10.9.0.2:7000  | !b2   | b0
            tcp://10.9.0.2:7000  | b0,b2 | b0 b2
            tcp://0.0.0.0:7000   | ''    | b0 b1 b2
            tcp://127.0.0.1:7000 | lo,b1 | ''
            """)
    void itIsBoundAndOfferedOnlyOnTheAddressesWireUnlessInterfacesNamesMore(
            String uri, String interfaces, String expected) {
        makeHosts();
        addSecondLink();
        a.link("a2", "", b, "b2", "");
        NodeAddress address = NodeAddress.parse(
                start(Command.java(Server.class, uri, interfaces).on(b)).awaitListening());

        Set<String> wires = expected.isEmpty() ? Set.of() : Set.of(expected.split(" "));
        assertEquals(wires, devices(address, "raweth"));
        assertEquals(1, devices(address, "shm").size());
        assertEquals(
                wires,
                b.sh("ss --packet --all --no-header")
                        .lines()
                        .map(line -> line.replaceFirst(".*:(b\\d).*", "$1"))
                        .collect(Collectors.toSet()));
    }

    private static Set<String> devices(NodeAddress address, String transport) {
        return address.entries().stream()
                .filter(entry -> entry.transport().equals(transport))
                .map(entry -> entry.address().device())
                .collect(Collectors.toSet());
    }

    @Test
    void aDiallerLearnsWhyATransportIsNotOffered() {
        makeHosts();
        addSecondLink();
        Child server = start(Command.weft("serve", B).set(ALL, "interfaces=!b0").on(b));
        Command.weft("reach", server.awaitListening())
                .set("transports=raweth,tcp")
                .on(a)
                .run()
                .expectStatus(1)
                .expectText("the listener is bound to b0");
    }
}
