package dev.weft.cli.raweth;

import dev.weft.cli.CommonOptions;
import java.io.IOException;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "bw",
        modelTransformer = PerftestFlags.class,
        description = "Send frames as fast as possible, or count them.")
final class BandwidthCommand implements Callable<Integer> {
    @Mixin
    Role role = new Role();

    @Mixin
    FrameOptions frames = new FrameOptions();

    @Mixin
    Limits limits = new Limits();

    @Mixin
    Pace pace = new Pace();

    @Option(
            names = {"-l", "--post_list", "--burst_size"},
            paramLabel = "N",
            description = "Hand N frames to the device at once (default: 128, or fewer under a low rate limit).")
    @Nullable
    Integer burstSize;

    @Option(
            names = {"-m", "--mtu"},
            paramLabel = "BYTES",
            description = "Without -s, send frames of this size, or the largest that the device takes.")
    @Nullable
    Integer mtu;

    @Option(
            names = {"-b", "--bidirectional"},
            description = "Send and receive at once. Both ends need this, and -E.")
    boolean bidirectional;

    @Option(names = "--run_infinitely", description = "Run until Ctrl-C, and report every -D seconds (default: 5).")
    boolean endless;

    @Option(names = "--report_gbits", description = "Show the bandwidth in gigabits a second.")
    boolean gigabits;

    @Option(
            names = {"-v", "--mac_fwd"},
            description = "Do as 'forward' does.")
    boolean forward;

    @Mixin
    CommonOptions options = new CommonOptions();

    @Override
    public Integer call() throws IOException {
        PerftestFlags.review(frames.tool, options.output());
        return forward ? Reflector.forward(options, frames, limits) : Bandwidth.run(this);
    }
}
