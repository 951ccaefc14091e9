package dev.weft.cli;

import dev.weft.Node;
import dev.weft.NodeBuilder;
import dev.weft.Weft;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** The options that every subcommand takes, as a picocli mixin, and its way to the node and the terminal. */
@Command(sortOptions = false, usageHelpWidth = 100)
public final class CommonOptions {
    private static final int AFTER_OWN_OPTIONS = 1000;

    @Spec(Spec.Target.MIXEE)
    @SuppressWarnings("NullAway.Init")
    CommandSpec command;

    @Option(
            names = "--config",
            paramLabel = "FILE",
            order = AFTER_OWN_OPTIONS,
            description = "Read settings from this file instead of weft.conf.")
    @Nullable
    Path config;

    @Option(
            names = "--set",
            paramLabel = "KEY=VALUE",
            order = AFTER_OWN_OPTIONS + 1,
            description = "Override one setting; 'weft info --settings' lists them.")
    Map<String, String> overrides = new LinkedHashMap<>();

    @Option(
            names = "--plugins",
            paramLabel = "DIR",
            order = AFTER_OWN_OPTIONS + 2,
            description = "Also load transports from the jars in this folder.")
    List<Path> pluginFolders = new ArrayList<>();

    @Option(names = "--json", order = AFTER_OWN_OPTIONS + 3, description = "Print the result as one JSON document.")
    boolean json;

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            order = AFTER_OWN_OPTIONS + 4,
            description = "Show this help.")
    boolean help;

    /** Returns a new builder with {@code --config}, {@code --set} and {@code --plugins} applied. */
    public NodeBuilder builder() {
        NodeBuilder builder = Weft.builder();
        if (config != null) {
            builder.settingsFile(config);
        }
        overrides.forEach(builder::set);
        pluginFolders.forEach(builder::pluginFolder);
        // The release archive's folder. On the class path, a damaged jar would be passed over in silence.
        String installed = System.getProperty("dev.weft.cli.plugins");
        if (installed != null && Files.isDirectory(Path.of(installed))) {
            builder.pluginFolder(Path.of(installed));
        }
        return builder;
    }

    /** Opens a node whose workers run by themselves. The caller closes it. */
    public Node open() {
        return open(Map.of());
    }

    /** Like {@link #open()}, with settings that override the user's. */
    public Node open(Map<String, String> settings) {
        Node node = builder(settings).open();
        if (node.settings().entries().stream()
                .noneMatch(
                        entry -> entry.key().equals("progress") && entry.value().equals("manual"))) {
            return node;
        }
        // A file written for an application that polls should still serve to test its network.
        node.close();
        output().note("progress = manual is for applications that poll; using adaptive");
        // Remembered, so that further nodes need no second try.
        overrides.remove("progress");
        overrides.put("progress", "adaptive");
        return builder(settings).open();
    }

    private NodeBuilder builder(Map<String, String> settings) {
        NodeBuilder builder = builder();
        settings.forEach(builder::set);
        return builder;
    }

    /** Returns the arguments that give another {@code weft} process the same settings and plugins. */
    public List<String> asArguments() {
        List<String> arguments = new ArrayList<>();
        if (config != null) {
            arguments.add("--config=" + config);
        }
        overrides.forEach((key, value) -> arguments.add("--set=" + key + "=" + value));
        pluginFolders.forEach(folder -> arguments.add("--plugins=" + folder));
        return arguments;
    }

    /** Returns where the command writes. */
    public Output output() {
        Output output = main().output;
        output.useJson(json);
        return output;
    }

    /**
     * Returns a future that completes on Ctrl-C or SIGTERM. From this call on, the process outlives those signals
     * until the command returns, and exits with the command's status.
     */
    public CompletableFuture<Void> stopRequested() {
        return main().stopSignal.requested();
    }

    private Main main() {
        return (Main) command.root().userObject();
    }
}
