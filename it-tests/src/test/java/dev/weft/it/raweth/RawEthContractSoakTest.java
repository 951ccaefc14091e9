package dev.weft.it.raweth;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import dev.weft.it.harness.Command;
import dev.weft.it.harness.Namespace;
import dev.weft.it.harness.Soak;
import java.time.Duration;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Runs {@link RawEthContract} and {@link SocketChecks} between two namespaces that have no IP addresses. */
class RawEthContractSoakTest extends RawEthFixture {
    @ParameterizedTest
    @MethodSource("cleanBackends")
    void theContractHoldsOnACleanLink(String backend) {
        passes(RawEthContract.class, backend, 0);
    }

    @ParameterizedTest
    @MethodSource("lossyBackends")
    void theContractHoldsUnderFivePercentLoss(String backend) {
        // An adapter takes frames before the host's firewall, so a switch between the hosts loses them.
        Namespace between = host();
        a.link("a1", "", between, "m0", "");
        b.link("b1", "", between, "m1", "");
        between.bridge("switch", "", "m0", "m1");
        between.filter("m0", "numgen random mod 100 lt 5 counter drop");
        between.filter("m1", "numgen random mod 100 lt 5 counter drop");
        passes(RawEthContract.class, backend, 1);
        assertFalse(between.sh("nft list ruleset").contains("packets 0 "), "nothing was lost");
    }

    @Test
    void socketsDeliverWhatTheirRulesSelect() {
        passes(SocketChecks.class, "verbs", 0);
    }

    /** Outside the soak, each back end runs the contract once. */
    static Stream<String> cleanBackends() {
        return Stream.of("verbs", "packet").limit(Soak.count(1, 2));
    }

    static Stream<String> lossyBackends() {
        return Stream.of("packet", "verbs").limit(Soak.count(1, 2));
    }

    private void passes(Class<?> checks, String backend, int link) {
        assertEquals("", a.sh("ip -o address show a" + link) + b.sh("ip -o address show b" + link));
        Command command = Command.java(Launcher.class, checks.getName())
                .jvmOptions("-Dsite.A=" + a.holderPid(), "-Dsite.B=" + b.holderPid(), "-Dlink=" + link)
                .jvmOptions("-Djqwik.database=", "-Dweft.raweth.backend=" + backend);
        if (backend.equals("verbs")) {
            command.jvmOptions("-Dweft.raweth.verbs-library=" + verbsDouble(), "-Dweft.raweth.adapters=" + ADAPTERS);
        }
        System.out.print(network.start(command.on(a))
                .awaitExit(Duration.ofMinutes(4))
                .expectStatus(0)
                .out());
    }
}
