package dev.weft.cli;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.weft.ErrorCode;
import dev.weft.Node;
import dev.weft.NodeAddress;
import dev.weft.NodeDescription;
import dev.weft.PathReport;
import dev.weft.WeftException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "reach",
        customSynopsis = {"weft reach [OPTIONS] PEER", "       weft reach [OPTIONS] A.json B.json..."},
        description = "Judge every path to a peer, or between nodes saved with 'weft info --json'.")
final class ReachCommand implements Callable<Integer> {
    @Parameters(
            arity = "1..*",
            paramLabel = "PEER|FILE",
            description = "One URI or node address to try, or several files to reason about.")
    List<String> targets = new ArrayList<>();

    @Option(names = "--all", description = "With more than two files, list the paths of every pair.")
    boolean all;

    @Mixin
    CommonOptions options = new CommonOptions();

    @Override
    public Integer call() {
        List<String> peers = targets.stream().filter(ReachCommand::isPeer).toList();
        if (targets.size() == 1 ? peers.isEmpty() : !peers.isEmpty() || new HashSet<>(targets).size() < 2) {
            throw CommandFailure.usage("give one peer, such as tcp://127.0.0.1:7000, or at least two different files"
                    + " saved with 'weft info --json', not " + String.join(" ", targets));
        }
        if (targets.size() == 1) {
            live(targets.get(0), options.output());
        } else {
            offline(options.output());
        }
        return ExitStatus.OK;
    }

    static Table table(List<PathReport> paths) {
        Table table = new Table("", "TRANSPORT", "LOCAL", "REMOTE", "VERDICT");
        for (PathReport path : paths) {
            table.row(
                            path.chosen() ? "*" : "",
                            path.transport(),
                            path.local(),
                            path.remote(),
                            DescriptionJson.word(path.verdict()) + (path.chosen() ? ", chosen" : ""))
                    .detail(" ", path.reason())
                    .detail(" remedy: ", path.remedy());
        }
        return table;
    }

    private static boolean isPeer(String target) {
        return target.contains("://") || target.strip().startsWith(NodeAddress.PREFIX);
    }

    private void live(String peer, Output output) {
        try (Node node = options.open()) {
            List<PathReport> paths = node.reach(peer).join();
            ObjectNode json = Output.object();
            ArrayNode listed = json.putArray("paths");
            paths.forEach(path -> PathJson.write(path, listed.addObject()));
            output.table(table(paths));
            finish(output, json, paths.stream().anyMatch(PathReport::chosen), "no path to " + peer);
        }
    }

    private void offline(Output output) {
        Map<String, NodeDescription> nodes = new LinkedHashMap<>();
        targets.forEach(file -> nodes.computeIfAbsent(file, DescriptionJson::read));
        try (Node node = options.builder().open()) {
            ReachMatrix matrix = new ReachMatrix(nodes, node::reach);
            matrix.print(output, all || nodes.size() == 2);
            finish(
                    output,
                    matrix.json(),
                    matrix.failedPairs() == 0,
                    matrix.failedPairs() + " of " + matrix.pairs() + " pairs have no path");
        }
    }

    private static void finish(Output output, ObjectNode json, boolean reachable, String otherwise) {
        if (!reachable) {
            CommandFailure failure = CommandFailure.of(new WeftException(ErrorCode.NO_PATH, otherwise));
            output.document(failure.addTo(json));
            throw failure;
        }
        output.document(json);
    }
}
