package dev.weft.it.usnic;

import static org.junit.jupiter.api.Assertions.*;

import com.fasterxml.jackson.databind.JsonNode;
import dev.weft.it.harness.Command;
import dev.weft.it.harness.Result;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class UsnicDevinfoTest {
    private static Command devinfo(LibfabricBuild build, String... arguments) {
        return build.useWithTestProvider(Command.weft("usnic-devinfo").with(arguments));
    }

    @ParameterizedTest
    @MethodSource("dev.weft.it.usnic.LibfabricBuild#available")
    void printsTheFullForm(LibfabricBuild build) {
        String[] devices = devinfo(build).run().expectStatus(0).out().split("(?m)^usnic_(?:2|10):\n", -1);

        assertEquals("""
                usnic_0:
                \tInterface:               lo
                \tMAC Address:             00:25:b5:ab:0c:ef
                \tIP Address:              127.0.0.1
                \tNetmask:                 255.0.0.0
                \tPrefix len:              8
                \tMTU:                     9000
                \tLink State:              UP
                \tBandwidth:               40 Gb/s
                \tDevice ID:               UCSB-MLOM-40G-03 [VIC 1340] [0x012c]
                \tVendor ID:               4407
                \tVendor Part ID:          207
                \tFirmware:                4.1(1d)
                \tVFs:                     58
                \tCQ per VF:               6
                \tQP per VF:               5
                \tInterrupts per VF:       7
                \tMax CQ:                  348
                \tMax CQ Entries:          1024
                \tMax QP:                  290
                \tMax Send Credits:        64
                \tMax Recv Credits:        65
                \tCapabilities:
                \t  Map per res:           yes
                \t  PIO sends:             no
                \t  CQ interrupts:         yes
                \t  USD_CAP_NEW:           no
                \t  USD_CAP_WITH_A_VERY_LONG_NAME:yes
                """, devices[0]);
        assertLinesMatch(
                List.of(
                        ">> 2 >>",
                        "\tIP Address:              <IP not set>",
                        "\tNetmask:                 <netmask not set>",
                        ">> 2 >>",
                        "\tLink State:              DOWN",
                        "\tBandwidth:               2 Gb/s",
                        "\tDevice ID:               UCSC-PCIE-X [0x004f]",
                        ">> 8 >>",
                        "\tMax CQ Entries:          4294967295",
                        ">> the rest >>"),
                devices[2].lines().toList());
    }

    @Test
    void printsTheBriefForm() {
        assertEquals(
                List.of(
                        " usnic_0:    lo 00:25:b5:ab:0c:ef      127.0.0.1/8    VIC 1340    4.1(1d)   UP ",
                        " usnic_2:  eth2 00:00:00:00:00:00      127.0.0.2/8  UCSC-PCIE-Y    4.1(1d) DOWN ",
                        "usnic_10: enp130s0f1 58:ac:78:ff:e0:0b <IP not set>    UCSC-PCIE-X    2.1(1a) DOWN "),
                devinfo(LibfabricBuild.SYSTEM, "-b")
                        .run()
                        .expectStatus(0)
                        .out()
                        .lines()
                        .toList());
    }

    @Test
    void selectsADevice() {
        JsonNode devices = devinfo(LibfabricBuild.SYSTEM, "-d", "10", "--json")
                .run()
                .expectStatus(0)
                .json()
                .get("devices");

        assertEquals(1, devices.size());
        assertEquals("usnic_10", devices.at("/0/name").asText());
        assertTrue(devices.at("/0/ipAddress").isNull());
        assertTrue(devices.at("/0/capabilities/USD_CAP_CQ_SHARING").asBoolean());
        fails(
                devinfo(LibfabricBuild.SYSTEM, "-d", "usnic_1"),
                "there is no device usnic_1, only usnic_0, usnic_2, usnic_10");
    }

    @Test
    void tellsAMissingLibraryFromAMissingProviderFromAMissingDevice() {
        fails(
                Command.weft("usnic-devinfo").set("usnic.library=/no/such/libfabric.so.1"),
                "libfabric cannot be loaded (/no/such/libfabric.so.1: cannot open shared object file");
        fails(LibfabricBuild.SYSTEM.use(Command.weft("usnic-devinfo")).env("FI_PROVIDER", "udp"), "no usnic provider");
        fails(devinfo(LibfabricBuild.SYSTEM).env("FAKE_USNIC_DEVICES", "0"), "no usNIC device was found");
    }

    private static void fails(Command command, String reason) {
        Result result = command.run().expectStatus(1).expectText(reason).expectNoStackTrace();
        assertEquals("", result.out());
    }
}
