package dev.weft.cli;

import dev.weft.cli.check.CheckCommand;
import dev.weft.cli.ibping.IbpingCommand;
import dev.weft.cli.raweth.RawEthCommand;
import dev.weft.cli.usnic.DevinfoCommand;
import java.io.PrintStream;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import picocli.AutoComplete;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.UnmatchedArgumentException;

/** The {@code weft} command. */
@Command(
        name = "weft",
        description = "Sends messages over the best link that two machines share, and says why when there is none.",
        synopsisSubcommandLabel = "COMMAND",
        footer = "%nExit status: 0 success, 1 the network or the peer failed, 2 bad usage or settings.",
        subcommands = {
            DemoCommand.class,
            InfoCommand.class,
            CheckCommand.class,
            ServeCommand.class,
            PingCommand.class,
            PerfCommand.class,
            ReachCommand.class,
            AutoComplete.GenerateCompletion.class,
            IbpingCommand.class,
            DevinfoCommand.class,
            RawEthCommand.class,
            CommandLine.HelpCommand.class,
        })
public final class Main {
    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Show this help.")
    boolean help;

    @Option(
            names = {"-V", "--version"},
            versionHelp = true,
            description = "Show the version.")
    boolean version;

    final Output output;
    final StopSignal stopSignal;

    private Main(Output output, StopSignal stopSignal) {
        this.output = output;
        this.stopSignal = stopSignal;
    }

    /** Runs one command and exits with its status. */
    public static void main(String[] args) {
        System.getProperties().putIfAbsent("org.slf4j.simpleLogger.showThreadName", "false");
        System.getProperties().putIfAbsent("org.slf4j.simpleLogger.showLogName", "false");
        // Java cannot tell whether standard error is a terminal, so the launcher says.
        boolean terminal = Boolean.getBoolean("dev.weft.cli.terminal");
        if (terminal) {
            System.setErr(Output.erasingProgress(System.err));
        }
        StopSignal stopSignal = new StopSignal();
        stopSignal.exitAfter(() -> run(new Output(System.out, System.err, terminal), stopSignal, args));
    }

    /** Runs one command on the calling thread and returns its exit status. Both streams are written in UTF-8. */
    public static int run(PrintStream out, PrintStream err, String... args) {
        return run(new Output(out, err, false), new StopSignal(), args);
    }

    private static int run(Output output, StopSignal stopSignal, String[] args) {
        // Known before parsing, so that a mistake in the arguments also yields a document.
        output.useJson(List.of(args).contains("--json"));
        CommandLine weft = new CommandLine(new Main(output, stopSignal));
        String number = Objects.requireNonNullElse(Main.class.getPackage().getImplementationVersion(), "unknown");
        weft.getCommandSpec().version("weft " + number);
        int status = weft.setOut(output.out())
                .setErr(output.err())
                .setExpandAtFiles(false)
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setParameterExceptionHandler((mistake, all) -> badUsage(output, mistake))
                .setExecutionExceptionHandler((failure, command, parsed) -> failed(output, failure))
                .execute(args);
        if (output.out().checkError()) {
            output.note("weft: could not write to standard output");
            return Math.max(status, ExitStatus.FAILED);
        }
        return status;
    }

    private static int badUsage(Output output, ParameterException mistake) {
        int status = failed(output, CommandFailure.usage(String.valueOf(mistake.getMessage())));
        Set<String> commands = mistake.getCommandLine().getSubcommands().keySet();
        if (commands.isEmpty()) {
            UnmatchedArgumentException.printSuggestions(mistake, output.err());
        } else {
            output.note("The commands are: " + String.join(", ", commands));
        }
        output.note("See '" + mistake.getCommandLine().getCommandSpec().qualifiedName() + " --help'.");
        return status;
    }

    private static int failed(Output output, Exception thrown) {
        CommandFailure failure = CommandFailure.of(thrown);
        output.note("weft: " + failure.getMessage());
        if (failure.isDefect()) {
            thrown.printStackTrace(output.err());
        }
        if (output.owesDocument()) {
            output.document(failure.addTo(Output.object()));
        }
        return failure.status();
    }
}
