package dev.weft.cli;

import dev.weft.Listener;
import dev.weft.Node;
import dev.weft.cli.load.Responder;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "serve", description = "Answer check, ping, perf and reach until Ctrl-C.")
final class ServeCommand implements Callable<Integer> {
    static final String READY = "listening ";
    static final String UNTIL_END_OF_INPUT = "--until-end-of-input";

    private static final long DRAIN_SECONDS = 5;

    @Parameters(paramLabel = "URI", description = "Where to listen, such as tcp://127.0.0.1:7000; port 0 picks one.")
    String uri = "";

    @Option(names = UNTIL_END_OF_INPUT, description = "Also stop when standard input ends, as when a parent dies.")
    boolean untilEndOfInput;

    @Mixin
    CommonOptions options = new CommonOptions();

    @Override
    public Integer call() {
        Output output = options.output();
        Responder responder = new Responder();
        try (Node node = options.open()) {
            CompletableFuture<Void> stop = options.stopRequested();
            Listener listener = node.listen(uri, responder.sharing(node));
            output.line(READY + listener.peer());
            output.document(Output.object()
                    .put("listening", listener.peer())
                    .put("uri", listener.uri().toString())
                    .put("address", listener.address().toString()));
            (untilEndOfInput ? CompletableFuture.anyOf(stop, endOfInput()) : stop).join();
            // A stalled client must not hold up the exit for all of close-timeout.
            CompletableFuture.delayedExecutor(DRAIN_SECONDS, TimeUnit.SECONDS)
                    .execute(() -> responder.abortAll("the server is stopping"));
        }
        return ExitStatus.OK;
    }

    private static CompletableFuture<Void> endOfInput() {
        return CompletableFuture.runAsync(
                () -> {
                    try {
                        System.in.transferTo(OutputStream.nullOutputStream());
                    } catch (IOException e) {
                        throw new UncheckedIOException(e);
                    }
                },
                task -> {
                    Thread reader = new Thread(task, "weft-input");
                    reader.setDaemon(true);
                    reader.start();
                });
    }
}
