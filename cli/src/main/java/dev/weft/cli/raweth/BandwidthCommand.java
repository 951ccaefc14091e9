package dev.weft.cli.raweth;

import dev.weft.cli.CommonOptions;
import java.io.IOException;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "bw", description = "Send frames one way as fast as possible, or count them.")
final class BandwidthCommand implements Callable<Integer> {
    @Mixin
    Role role = new Role();

    @Mixin
    FrameOptions frames = new FrameOptions();

    @Mixin
    Limits limits = new Limits();

    @Option(
            names = "--burst_size",
            paramLabel = "N",
            description = "Hand N frames to the device at once (default: 128).")
    int burstSize = 128;

    @Mixin
    CommonOptions options = new CommonOptions();

    @Override
    public Integer call() throws IOException {
        return Bandwidth.run(this);
    }
}
