package dev.weft.cli.raweth;

import dev.weft.cli.CommonOptions;
import java.io.IOException;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "forward",
        modelTransformer = PerftestFlags.class,
        description = "Return each frame with its MAC addresses swapped.")
final class ForwardCommand implements Callable<Integer> {
    @Mixin
    FrameOptions frames = new FrameOptions();

    @Mixin
    Limits limits = new Limits();

    @Option(
            names = {"-Z", "--server"},
            description = "Changes nothing: this tool is always the server.")
    boolean server;

    @Mixin
    CommonOptions options = new CommonOptions();

    @Override
    public Integer call() throws IOException {
        PerftestFlags.review(frames.tool, options.output());
        return Reflector.forward(options, frames, limits);
    }
}
