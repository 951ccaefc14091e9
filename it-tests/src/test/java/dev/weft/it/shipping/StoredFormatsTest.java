package dev.weft.it.shipping;

import static org.junit.jupiter.api.Assertions.assertEquals;

import com.fasterxml.jackson.databind.JsonNode;
import dev.weft.it.harness.Command;
import dev.weft.it.harness.Keys;
import java.io.IOException;
import java.io.Reader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Files that a release accepted or wrote, which never change, mean the same to the command of today. */
class StoredFormatsTest {
    private static final Path STORED = Checkout.ROOT.resolve("it-tests/src/test/resources/stored");
    /** Keys that still load, and have no effect. */
    private static final Set<String> RETIRED = Set.of("reassembly-budget");

    @TempDir
    Path folder;

    @Test
    void everySettingKeepsItsValue() throws IOException {
        Files.createDirectories(folder.resolve("saved-host/sys/class/net/eth0"));
        JsonNode info = Command.weft("info", "--settings", "--json", "--config", stored("settings-fc0361b.conf"))
                .env("STORE_PASSWORD", Keys.settings(folder).get("tls.key-store-password"))
                .inFolder(folder)
                .run()
                .expectStatus(0)
                .json();

        Map<String, String> loaded = new TreeMap<>();
        for (JsonNode setting : info.get("settings")) {
            if (!setting.get("origin").asText().equals("default")) {
                loaded.put(setting.get("key").asText(), setting.get("value").asText());
            }
        }
        Properties expected = new Properties();
        try (Reader values = Files.newBufferedReader(STORED.resolve("settings-fc0361b.properties"))) {
            expected.load(values);
        }
        expected.keySet().removeAll(RETIRED);
        loaded.keySet().removeAll(RETIRED);
        assertEquals(new TreeMap<>(expected), loaded);
    }

    /** Each host has InfiniBand, RoCE and usNIC. They share the subnets of eth0, and not those of eth1. */
    @Test
    void savedDescriptionsGiveTheSamePaths() {
        String from = stored("info-fc0361b-a.json");
        JsonNode reach = Command.weft("reach", from, stored("info-fc0361b-b.json"), "--json")
                .run()
                .expectStatus(0)
                .json();

        List<String> plausible = new ArrayList<>();
        for (JsonNode path : reach.get("paths")) {
            if (path.get("from").asText().equals(from)
                    && path.get("verdict").asText().equals("plausible")) {
                plausible.add((path.get("chosen").asBoolean() ? "* " : "")
                        + path.get("transport").asText() + " "
                        + path.get("local").asText() + " -> "
                        + path.get("remote").asText());
            }
        }
        assertEquals(
                List.of(
                        "* ib mlx5_1:1 -> mlx5_1:1 lid 18 gid fe80:0:0:0:2:c903:0:2 pkey 0xffff mtu 4096",
                        "ib mlx5_0:1 -> mlx5_0:1 gid 10.9.0.2 (RoCE v2) pkey 0xffff mtu 4096",
                        "usnic usnic_0 -> usnic_0 10.9.0.2",
                        "tcp eth0 -> eth0 10.9.0.2",
                        "tcp eth0 -> eth0 fd00::2",
                        "raweth eth0 -> eth0 02:00:00:00:01:02 type 0x88b5",
                        "raweth eth1 -> eth0 02:00:00:00:01:02 type 0x88b5",
                        "raweth eth0 -> eth1 02:00:00:00:02:02 type 0x88b5",
                        "raweth eth1 -> eth1 02:00:00:00:02:02 type 0x88b5"),
                plausible);
    }

    private static String stored(String name) {
        return STORED.resolve(name).toString();
    }
}
