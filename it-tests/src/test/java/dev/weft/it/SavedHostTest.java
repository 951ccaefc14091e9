package dev.weft.it;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.weft.it.harness.Command;
import dev.weft.it.harness.Namespace;
import dev.weft.it.harness.Network;
import dev.weft.it.harness.SavedCopy;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** {@code weft info --save} on real kernels and libraries. */
class SavedHostTest {
    private static final String NO_IPV6 = "echo 1 >/proc/sys/net/ipv6/conf/default/disable_ipv6";

    @RegisterExtension
    final Network network = new Network();

    @TempDir
    Path folder;

    private static void assertHas(JsonNode json, String... texts) {
        Stream.of(texts).forEach(text -> assertTrue(json.toString().contains(text), () -> text + " in " + json));
    }

    @Test
    void everyTransportReadsBackTheSame() throws IOException {
        Namespace a = network.host();
        Namespace b = network.host();
        // A link-local address would come up between two readings.
        a.sh(NO_IPV6);
        a.link("a0", "10.9.0.1/24", b, "b0", "");
        // The kernel's files say of none of these which device holds it.
        a.link("a1", "10.9.0.3/24", b, "b1", "");
        a.sh("ip address add 10.8.0.1/32 dev a1", "ip address add 10.7.0.1/32 dev lo");
        a.link("port0", "", b, "b2", "");
        a.bridge("br0", "10.9.2.1/24", "port0");
        a.sh("ip route add default via 10.9.0.2 dev a0", "ip route add 10.6.0.0/16 dev a1 table 7");

        JsonNode info = SavedCopy.assertReadsBack(
                folder, command -> command.on(a), "transports=tcp,shm,raweth,usnic,ib", "usnic.provider=udp");

        for (JsonNode transport : info.get("transports")) {
            assertEquals(
                    !transport.get("name").asText().equals("ib"),
                    transport.get("available").asBoolean(),
                    transport::toString);
        }
        assertHas(info, "10.8.0.1/32", "member of br0");
        JsonNode report =
                new ObjectMapper().readTree(folder.resolve("info.json").toFile());
        assertEquals(info.get("interfaces").toString(), report.get("interfaces").toString());
        assertHas(report.get("settings"), "usnic.provider");
        assertFalse(Files.exists(folder.resolve("proc/sys/kernel/random/boot_id")));
    }

    @Test
    void whatTheProcessWasRefusedAndTheSysOfAnotherNamespaceReadBackToo() {
        Namespace a = network.host();
        String inner = "PATH=$PATH:/usr/sbin; " + NO_IPV6 + "; ip link add a0 mtu 1400 type veth peer name x0;"
                + " ip address add 10.8.0.1/24 dev a0; exec unshare --user \"$@\"";
        JsonNode info = SavedCopy.assertReadsBack(
                folder,
                command -> command.under("unshare", "--net", "sh", "-ec", inner, "sh")
                        .on(a),
                "transports=tcp,shm,raweth,usnic",
                "usnic.provider=none",
                "shm.directory=" + folder.resolve("absent"));
        assertHas(info, "\"mtu\":1400", "CAP_NET_RAW", "has no none provider", "is not a folder");
    }

    @Test
    void aFolderThatHoldsSomethingIsLeftAlone() throws IOException {
        Path kept = Files.writeString(folder.resolve("info.json"), "mine");
        Command.weft("info", "--save", folder.toString())
                .set("transports=tcp")
                .run()
                .expectStatus(1)
                .expectText(folder + " is not empty")
                .expectNoStackTrace();
        try (Stream<Path> entries = Files.list(folder)) {
            assertEquals(List.of(kept), entries.toList());
        }
        assertEquals("mine", Files.readString(kept));
    }
}
