package dev.weft.cli.raweth;

import dev.weft.cli.CommonOptions;
import java.io.IOException;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "lat",
        modelTransformer = PerftestFlags.class,
        description = "Time round trips to 'lat --server' or to 'forward'.")
final class LatencyCommand implements Callable<Integer> {
    @Mixin
    Role role = new Role();

    @Mixin
    FrameOptions frames = new FrameOptions();

    @Mixin
    Limits limits = new Limits();

    @Mixin
    Pace pace = new Pace();

    @Option(
            names = "--burst_size",
            paramLabel = "N",
            description = "Send N frames, then wait for them all (default: 1).")
    int burstSize = 1;

    @Mixin
    CommonOptions options = new CommonOptions();

    @Override
    public Integer call() throws IOException {
        PerftestFlags.review(frames.tool, options.output());
        return Latency.run(this);
    }
}
