package dev.weft.it.usnic;

import static org.junit.jupiter.api.Assertions.assertFalse;

import dev.weft.it.harness.Command;
import dev.weft.it.harness.Namespace;
import dev.weft.it.harness.Network;
import dev.weft.it.harness.Soak;
import java.time.Duration;
import java.util.Comparator;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Runs {@link UsnicContract} through each build of libfabric. Only the soak tries every build in every setting. */
class UsnicContractSoakTest {
    private static final String BUILDS = "dev.weft.it.usnic.LibfabricBuild#available";

    @RegisterExtension
    final Network network = new Network();

    @ParameterizedTest
    @MethodSource("newest")
    void onUdp(LibfabricBuild build) {
        passes(build.use(contract()).env("WEFT_USNIC_PROVIDER", "udp").on(network.host()));
    }

    @ParameterizedTest
    @MethodSource("oldest")
    void onUdpWithFivePercentLoss(LibfabricBuild build) {
        Namespace host = network.host();
        host.filter("lo", "numgen random mod 100 lt 5 counter drop");

        passes(build.use(contract()).env("WEFT_USNIC_PROVIDER", "udp").on(host));

        assertFalse(host.sh("nft list ruleset").contains("packets 0 "), "nothing was lost");
    }

    /** No setting names the provider here: the transport finds the device in sysfs, as udev names it. */
    @ParameterizedTest
    @MethodSource(BUILDS)
    void onTheTestProvider(LibfabricBuild build) {
        Namespace host = network.host();
        host.sh(
                "mount -t tmpfs classes /sys/class",
                "ln -s ../devices/virtual/net /sys/class/net",
                "mkdir -p /sys/class/infiniband/usnicp6s0",
                "echo lo >/sys/class/infiniband/usnicp6s0/iface");

        passes(build.useWithTestProvider(contract())
                .env("FAKE_USNIC_NAME", "usnicp6s0")
                .on(host));
    }

    static Stream<LibfabricBuild> oldest() {
        return LibfabricBuild.available().limit(Soak.count(1, Integer.MAX_VALUE));
    }

    static Stream<LibfabricBuild> newest() {
        return LibfabricBuild.available().sorted(Comparator.reverseOrder()).limit(Soak.count(1, Integer.MAX_VALUE));
    }

    private static Command contract() {
        return Command.java(UsnicContract.class);
    }

    private void passes(Command contract) {
        network.start(contract).awaitExit(Duration.ofMinutes(4)).expectStatus(0);
    }
}
