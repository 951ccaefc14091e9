package dev.weft.cli.raweth;

import dev.weft.cli.CommonOptions;
import java.io.IOException;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "flow-rate",
        modelTransformer = PerftestFlags.class,
        description = "Install flow rules one by one, and say how many that makes a second.")
final class FlowRateCommand implements Callable<Integer> {
    @Mixin
    FrameOptions frames = new FrameOptions();

    @Option(
            names = {"-n", "--iters"},
            paramLabel = "N",
            description = "Install N rules (default: --flows if that is given, else 1000).")
    @Nullable
    Integer rules;

    @Option(
            names = {"-Z", "--server"},
            description = "Changes nothing: this tool has only one end.")
    boolean server;

    @Mixin
    CommonOptions options = new CommonOptions();

    @Override
    public Integer call() throws IOException {
        PerftestFlags.review(frames.tool, options.output());
        return FlowRate.run(this);
    }
}
