package dev.weft.cli;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.weft.Node;
import dev.weft.PathReport;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "demo", description = "Start a second process here, pick a path to it, and measure that path.")
final class DemoCommand implements Callable<Integer> {
    private static final List<String> INHERITED_JVM_OPTIONS = List.of("-D", "-Xlog", "--enable-native-access");
    private static final long EXIT_SECONDS = 10;

    @Option(
            names = "--seconds",
            paramLabel = "N",
            converter = Converters.Seconds.class,
            description = "How long each measurement takes (default 1).")
    Duration duration = Duration.ofSeconds(1);

    @Mixin
    CommonOptions options = new CommonOptions();

    @Override
    public Integer call() throws IOException, InterruptedException {
        PerfCommand.requireLength(duration);
        Output output = options.output();
        try (Node node = options.open()) {
            Process server = startServer();
            try {
                String ready = server.inputReader(StandardCharsets.UTF_8).readLine();
                if (ready == null || !ready.startsWith(ServeCommand.READY)) {
                    throw CommandFailure.failed("the second process did not start to listen");
                }
                String peer = ready.substring(ServeCommand.READY.length());
                output.line("Process " + server.pid() + " is listening on " + peer + "\n");
                output.document(show(node, peer, output));
            } finally {
                server.getOutputStream().close();
                if (!server.waitFor(EXIT_SECONDS, TimeUnit.SECONDS)) {
                    server.destroyForcibly();
                }
            }
        }
        return ExitStatus.OK;
    }

    private ObjectNode show(Node node, String peer, Output output) {
        CompletableFuture<Void> never = new CompletableFuture<>();
        ObjectNode json = Output.object();
        List<PathReport> paths = node.reach(peer).join();
        output.table(ReachCommand.table(paths));
        paths.forEach(path -> PathJson.write(path, json.withArray("paths").addObject()));

        output.line("");
        PingCommand ping = new PingCommand();
        ping.peer = peer;
        ping.count = 3;
        ping.interval = Duration.ofMillis(100);
        json.set("ping", ping.ping(node, output, never));

        for (PerfCommand.Test test : PerfCommand.Test.values()) {
            output.line("");
            PerfCommand perf = new PerfCommand();
            perf.peer = peer;
            perf.test = test;
            perf.duration = duration;
            json.set(test.toString(), perf.measure(node, output, never));
        }
        return json;
    }

    private Process startServer() throws IOException {
        List<String> command = new ArrayList<>();
        command.add(java.nio.file.Path.of(System.getProperty("java.home"), "bin", "java")
                .toString());
        ManagementFactory.getRuntimeMXBean().getInputArguments().stream()
                .filter(option -> INHERITED_JVM_OPTIONS.stream().anyMatch(option::startsWith))
                .forEach(command::add);
        command.addAll(List.of("-cp", System.getProperty("java.class.path"), Main.class.getName()));
        command.addAll(List.of("serve", "tcp://127.0.0.1:0", ServeCommand.UNTIL_END_OF_INPUT));
        command.addAll(options.asArguments());
        return new ProcessBuilder(command)
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
    }
}
