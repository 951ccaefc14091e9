package dev.weft.cli.raweth;

import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code weft raweth}: the tools that work on single frames. */
@Command(
        name = "raweth",
        description = "Send, return, count and print raw Ethernet frames.",
        synopsisSubcommandLabel = "TOOL",
        subcommands = {
            BandwidthCommand.class,
            LatencyCommand.class,
            ForwardCommand.class,
            FlowRateCommand.class,
            DumpCommand.class
        })
public final class RawEthCommand {
    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Show this help.")
    boolean help;
}
