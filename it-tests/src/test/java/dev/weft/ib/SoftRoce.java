package dev.weft.ib;

import dev.weft.NodeBuilder;
import dev.weft.it.harness.Command;
import dev.weft.it.harness.Wait;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.IntStream;

/** The guest's two devices: rxe0 on veth0, and rxe1 on veth1. */
final class SoftRoce {
    private SoftRoce() {}

    /** Makes a node use only this plugin on one device. */
    static ObservedIb attach(NodeBuilder builder, int adapter) {
        ObservedIb provider = new ObservedIb(Path.of("/"));
        builder.discovery(false).provider(provider).set("ib.devices", "rxe" + adapter);
        // An emulated processor can stall for longer than the default retries last.
        builder.set("ib.retry-timeout", "130ms");
        return provider;
    }

    /** Reads one of the driver's counters. */
    static int counter(int adapter, String name) {
        return new SysfsPort("rxe" + adapter, 1, Path.of("/sys/class/infiniband/rxe" + adapter, "ports/1"))
                .integer("hw_counters/" + name)
                .orElseThrow();
    }

    /** Returns how many messages all devices have received. RDMA reads and writes are not among them. */
    static long messages() {
        return IntStream.range(0, 4)
                .filter(adapter -> Files.exists(Path.of("/sys/class/infiniband/rxe" + adapter)))
                .mapToLong(adapter -> counter(adapter, "rdma_recvs"))
                .sum();
    }

    static String shell(String script) {
        return Command.of("sh", "-ec", script).run().expectStatus(0).out();
    }

    static void lose(int percent) {
        shell("for i in 0 1; do tc qdisc replace dev veth$i root netem limit 100000 loss " + percent + "%; done");
    }

    /** Ends the loss, once it has touched the traffic. */
    static void stopLosing() {
        try {
            Wait.until(() -> statistics().matches("(?s).*dropped [1-9].*"), SoftRoce::statistics);
        } finally {
            shell("for i in 0 1; do tc qdisc del dev veth$i root; done");
        }
    }

    private static String statistics() {
        return shell("for i in 0 1; do tc -s qdisc show dev veth$i; done");
    }
}
