package dev.weft.cli;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.weft.Node;
import dev.weft.NodeDescription;
import dev.weft.Settings;
import dev.weft.TransportStatus;
import dev.weft.spi.InterfaceDescription;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "info", description = "List the transports and interfaces here, usable or not, and why.")
final class InfoCommand implements Callable<Integer> {
    @Option(names = "--settings", description = "Also list each setting with its value, origin and meaning.")
    boolean withSettings;

    @Option(
            names = {"-v", "--verbose"},
            description = "Also show each plugin's jar and each interface's properties.")
    boolean verbose;

    @Option(
            names = "--save",
            paramLabel = "DIR",
            description = "Also write this host into a new folder, for a bug report; host.root reads it back.")
    @Nullable
    Path folder;

    @Mixin
    CommonOptions options = new CommonOptions();

    @Override
    public Integer call() {
        Output output = options.output();
        try (Node node = options.builder().open()) {
            NodeDescription description = node.describe();
            ObjectNode json = DescriptionJson.write(description);
            output.table(transports(description));
            output.line("");
            output.table(interfaces(description));
            if (withSettings) {
                output.line("");
                output.table(settings(node.settings(), json.putArray("settings")));
            }
            if (folder != null) {
                save(node, description, folder);
            }
            output.document(json);
        }
        return ExitStatus.OK;
    }

    private void save(Node node, NodeDescription description, Path into) {
        try {
            node.saveHost(into);
            ObjectNode report = DescriptionJson.write(description);
            settings(node.settings(), report.putArray("settings"));
            Files.writeString(into.resolve("info.json"), report.toPrettyString() + "\n");
        } catch (IOException e) {
            // The JDK names some causes only by their class.
            throw CommandFailure.failed(
                    "cannot save this host: " + (e instanceof FileSystemException ? e : e.getMessage()));
        }
        try (Node saved = options.builder().set("host.root", into.toString()).open()) {
            List<TransportStatus> readBack = saved.describe().transports();
            description.transports().stream()
                    .filter(transport -> !readBack.contains(transport))
                    .forEach(transport -> options.output()
                            .note(transport.name() + " reads back differently: the host changed meanwhile, or the"
                                    + " plugin does not save all that it reads; info.json has the live result"));
        }
        options.output().note("saved in " + into + "; read it back with: weft info --set host.root=" + into);
    }

    private Table transports(NodeDescription description) {
        Table table = new Table("TRANSPORT", "STATE", "");
        for (TransportStatus transport : description.transports()) {
            String state = transport.available() ? "available" : transport.enabled() ? "unavailable" : "off";
            table.row(transport.name(), state, transport.reason())
                    .detail("remedy: ", transport.remedy())
                    .detail("from: ", verbose ? transport.source() : "");
        }
        return table;
    }

    private Table interfaces(NodeDescription description) {
        Table table = new Table("TRANSPORT", "DEVICE", "STATE", "MTU", "SPEED", "", "LATENCY", "BANDWIDTH", "")
                .alignRight(3, 4, 6, 7);
        for (TransportStatus transport : description.transports()) {
            for (InterfaceDescription device : transport.interfaces()) {
                table.row(
                                transport.name(),
                                device.device(),
                                device.isUsable() ? "usable" : "unusable",
                                device.isMtuAssumed() ? "unknown" : device.mtu(),
                                device.speedMbps() + " Mb/s",
                                DescriptionJson.word(device.speedSource()),
                                Units.time(device.latencyNanos()),
                                Units.bandwidth((double) device.bytesPerSecond()),
                                device.hasDefaultRoute() ? "default route" : "")
                        .detail("", device.reason());
                if (verbose) {
                    device.properties().forEach((key, value) -> table.detail("", key + ": " + value));
                }
            }
        }
        return table;
    }

    private static Table settings(Settings settings, ArrayNode json) {
        Table table = new Table("SETTING", "VALUE", "ORIGIN");
        for (Settings.Entry entry : settings.entries()) {
            table.row(entry.key(), entry.value().isEmpty() ? "-" : entry.value(), entry.origin())
                    .detail("", entry.meaning());
            json.addObject()
                    .put("key", entry.key())
                    .put("value", entry.value())
                    .put("origin", entry.origin())
                    .put("meaning", entry.meaning());
        }
        return table;
    }
}
