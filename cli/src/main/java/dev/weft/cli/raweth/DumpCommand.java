package dev.weft.cli.raweth;

import dev.weft.cli.CommonOptions;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "dump",
        modelTransformer = PerftestFlags.class,
        description = "Print received frames, header by header.")
final class DumpCommand implements Callable<Integer> {
    @Mixin
    FrameOptions frames = new FrameOptions();

    @Mixin
    Limits limits = new Limits();

    @Option(
            names = "--rule",
            paramLabel = "RULE",
            description = "Select frames by this rule instead of the flags, as in 'src-ip4 10.0.0.0/8 dst-port 53'."
                    + " May be repeated.")
    List<String> rules = new ArrayList<>();

    @Option(
            names = {"-Z", "--server"},
            description = "Changes nothing: this tool only receives.")
    boolean server;

    @Mixin
    CommonOptions options = new CommonOptions();

    @Override
    public Integer call() throws IOException {
        PerftestFlags.review(frames.tool, options.output());
        return Dump.run(this);
    }
}
