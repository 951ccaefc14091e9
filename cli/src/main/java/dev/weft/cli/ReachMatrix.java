package dev.weft.cli;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.weft.NodeDescription;
import dev.weft.PathReport;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.stream.Collectors;

/** The verdicts between saved nodes, in both directions, with the pairs that fare alike in one group. */
final class ReachMatrix {
    private record Pair(String from, String to, List<PathReport> paths) {
        Optional<PathReport> chosen() {
            return paths.stream().filter(PathReport::chosen).findFirst();
        }

        /** Reasons name addresses, which differ from pair to pair, so failures are compared by their codes. */
        List<String> causes() {
            return paths.stream()
                    .map(path -> path.transport() + " " + path.code())
                    .distinct()
                    .sorted()
                    .toList();
        }
    }

    private final List<Pair> pairs = new ArrayList<>();
    private final Map<String, List<Pair>> workingByTransport = new LinkedHashMap<>();
    private final Map<List<String>, List<Pair>> failedByCauses = new LinkedHashMap<>();

    ReachMatrix(
            Map<String, NodeDescription> nodes, BiFunction<NodeDescription, NodeDescription, List<PathReport>> judge) {
        nodes.forEach((from, local) -> nodes.forEach((to, remote) -> {
            if (!from.equals(to)) {
                add(new Pair(from, to, judge.apply(local, remote)));
            }
        }));
    }

    private void add(Pair pair) {
        pairs.add(pair);
        pair.chosen()
                .map(path -> workingByTransport.computeIfAbsent(path.transport(), key -> new ArrayList<>()))
                .orElseGet(() -> failedByCauses.computeIfAbsent(pair.causes(), key -> new ArrayList<>()))
                .add(pair);
    }

    int pairs() {
        return pairs.size();
    }

    int failedPairs() {
        return failedByCauses.values().stream().mapToInt(List::size).sum();
    }

    void print(Output output, boolean everyPair) {
        if (everyPair) {
            for (Pair pair : pairs) {
                output.line(pair.from() + " -> " + pair.to());
                output.table(ReachCommand.table(pair.paths()));
                output.line("");
            }
        }
        workingByTransport.forEach((transport, group) -> printGroup(output, "Plausible over " + transport, group));
        failedByCauses.forEach((causes, group) -> {
            printGroup(output, "No path (" + String.join(", ", causes) + ")", group);
            if (!everyPair) {
                Pair example = group.get(0);
                output.line("For example, " + example.from() + " -> " + example.to());
                output.table(ReachCommand.table(example.paths()));
                output.line("");
            }
        });
    }

    private static void printGroup(Output output, String title, List<Pair> group) {
        output.line(title + ": " + group.size() + (group.size() == 1 ? " pair" : " pairs"));
        Table table = new Table();
        group.stream()
                .collect(Collectors.groupingBy(
                        Pair::from, LinkedHashMap::new, Collectors.mapping(Pair::to, Collectors.joining(", "))))
                .forEach((from, to) -> table.row("", from, "-> " + to));
        output.table(table);
    }

    ObjectNode json() {
        ObjectNode json = Output.object();
        ArrayNode paths = json.putArray("paths");
        for (Pair pair : pairs) {
            pair.paths().forEach(path -> PathJson.write(path, addEnds(paths, pair)));
        }
        ArrayNode failures = json.putArray("failures");
        failedByCauses.forEach((causes, group) -> {
            ObjectNode failure = failures.addObject();
            causes.forEach(failure.putArray("causes")::add);
            ArrayNode members = failure.putArray("pairs");
            group.forEach(pair -> addEnds(members, pair));
        });
        return json;
    }

    private static ObjectNode addEnds(ArrayNode list, Pair pair) {
        return list.addObject().put("from", pair.from()).put("to", pair.to());
    }
}
