package dev.weft.cli.raweth;

import dev.weft.cli.CommandFailure;
import dev.weft.cli.ExitStatus;
import dev.weft.cli.Units;
import dev.weft.raweth.flow.FlowRule;
import dev.weft.raweth.io.FrameSocket;
import java.io.IOException;
import java.util.List;
import java.util.stream.IntStream;

/** Runs {@code flow-rate}. */
final class FlowRate {
    private static final int USUAL_RULES = 1000;
    private static final int USUAL_PORT = 10_000;

    private FlowRate() {}

    static int run(FlowRateCommand command) throws IOException {
        FrameOptions flags = command.frames;
        int count = command.rules != null ? command.rules : flags.flows != 1 ? flags.flows : USUAL_RULES;
        if (count < 1 || count > FrameSocket.MAX_RULES) {
            throw CommandFailure.usage(
                    "a socket holds from 1 to " + FrameSocket.MAX_RULES + " flow rules, not " + count);
        }
        flags.flows = 1;
        flags.flowsBurst = 1;
        flags.placeEnds(false);
        supplyFlows(flags);
        Traffic traffic = new Traffic(flags, false);
        traffic.requirePortsFor(count);
        Wire wire = new Wire(command.options, flags, traffic);
        List<FlowRule> rules = IntStream.range(0, count)
                .mapToObj(flow -> traffic.rule(wire.toThisEnd(), flow, false))
                .toList();
        if (count > 1 && rules.get(0).equals(rules.get(1))) {
            throw CommandFailure.usage("under this -Y the frames are not IP, so rules cannot differ in their ports");
        }
        try (FrameSocket socket = wire.open(traffic.untaggedType())) {
            int installed = 0;
            long start = System.nanoTime();
            do {
                socket.addRules(List.of(rules.get(installed++)));
            } while (installed < count && !wire.isStopped());
            report(wire, rules.subList(0, installed), System.nanoTime() - start);
        }
        return ExitStatus.OK;
    }

    /** Rules differ by their ports, so without flags they get addresses that are reserved for documentation. */
    private static void supplyFlows(FrameOptions flags) {
        if (flags.clientIp == null && flags.serverIp == null) {
            flags.clientIp = flags.ipv6 ? "2001:db8::1" : "192.0.2.1";
            flags.serverIp = flags.ipv6 ? "2001:db8::2" : "192.0.2.2";
        }
        if (flags.clientPort == null && flags.serverPort == null) {
            flags.clientPort = USUAL_PORT;
            flags.serverPort = USUAL_PORT;
        }
    }

    private static void report(Wire wire, List<FlowRule> rules, long nanos) {
        long rate = Math.round(rules.size() * 1e9 / nanos);
        FlowRule last = rules.get(rules.size() - 1);
        wire.output.line("installed " + Units.count(rules.size()) + " rules in " + Units.time(nanos) + ": "
                + Units.count(rate) + " rules/s\nfirst: " + rules.get(0) + "\nlast:  " + last);
        wire.output.document(wire.document()
                .put("rules", rules.size())
                .put("seconds", nanos / 1e9)
                .put("rulesPerSecond", rate)
                .put("firstRule", rules.get(0).toString())
                .put("lastRule", last.toString()));
    }
}
