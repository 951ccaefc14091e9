package dev.weft.cli.check;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.weft.Node;
import dev.weft.Settings;
import dev.weft.TransportStatus;
import dev.weft.cli.CommandFailure;
import dev.weft.cli.CommonOptions;
import dev.weft.cli.Converters;
import dev.weft.cli.ExitStatus;
import dev.weft.cli.Output;
import dev.weft.cli.Table;
import dev.weft.cli.Units;
import dev.weft.spi.TransportProvider;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code weft check}. */
@Command(name = "check", description = "Test each usable transport with verified bytes, and give a verdict on each.")
public final class CheckCommand implements Callable<Integer> {
    private static final Duration SHORTEST_PATIENCE = Duration.ofMillis(100);
    private static final Duration LONGEST_PATIENCE = Duration.ofHours(1);

    @Parameters(
            arity = "0..1",
            paramLabel = "PEER",
            description = "The URI or node address of a 'weft serve' (default: this host against itself).")
    @Nullable
    String peer;

    @Option(
            names = "--seconds",
            paramLabel = "N",
            converter = Converters.Seconds.class,
            description = "How long to test each transport (default 2).")
    Duration duration = Duration.ofSeconds(2);

    @Option(
            names = "--timeout",
            paramLabel = "SECONDS",
            converter = Converters.Seconds.class,
            description = "How long a small message may go unanswered (default 5).")
    Duration patience = Duration.ofSeconds(5);

    @Mixin
    CommonOptions options = new CommonOptions();

    private final Set<String> needOwnUri = new HashSet<>();

    @Override
    public Integer call() throws InterruptedException {
        if (patience.compareTo(SHORTEST_PATIENCE) < 0 || patience.compareTo(LONGEST_PATIENCE) > 0) {
            throw CommandFailure.usage("--timeout must be from 0.1 to " + LONGEST_PATIENCE.toSeconds());
        }
        Output output = options.output();
        Settings settings;
        List<TransportStatus> transports;
        try (Node node = options.builder().injector(this::noteHowItListens).open()) {
            settings = node.settings();
            transports = node.describe().transports();
        }
        List<Finding> findings = new ArrayList<>();
        for (TransportStatus transport : transports) {
            output.progress("checking " + transport.name());
            findings.add(check(withOptIn(transport, settings), settings));
        }
        output.table(table(findings));
        return conclude(output, findings);
    }

    private void noteHowItListens(TransportProvider plugin) {
        if (plugin.listensOnlyWhenNamed() && !Trial.LOOPBACK.startsWith(plugin.name() + ":")) {
            needOwnUri.add(plugin.name());
        }
    }

    /** A URI enables its own transport under {@code transports = auto}, as it does for any connection. */
    private TransportStatus withOptIn(TransportStatus transport, Settings settings) {
        boolean auto = settings.entries().stream()
                .anyMatch(entry ->
                        entry.key().equals("transports") && entry.value().equals("auto"));
        if (!auto || transport.enabled() || peer == null || !peer.startsWith(transport.name() + "://")) {
            return transport;
        }
        try (Node node = options.open(Map.of("transports", transport.name()))) {
            return node.describe().transports().get(0);
        }
    }

    private Finding check(TransportStatus transport, Settings settings) throws InterruptedException {
        if (!transport.available()) {
            return Finding.skipped(transport.name(), transport.reason(), transport.remedy());
        }
        if (peer == null && needOwnUri.contains(transport.name())) {
            return Finding.skipped(
                    transport.name(),
                    "it listens only at a URI of its own",
                    "run 'weft serve URI' and 'weft check URI'");
        }
        Trial trial = new Trial(options, settings, transport, duration, patience);
        return peer == null ? trial.onThisHost() : trial.against(peer);
    }

    private static Table table(List<Finding> findings) {
        Table table = new Table("TRANSPORT", "VERDICT", "");
        for (Finding finding : findings) {
            boolean ran = !finding.path().isEmpty();
            table.row(
                            finding.transport(),
                            finding.verdict() == Finding.Verdict.FAILED ? "FAILED" : word(finding),
                            ran ? figures(finding) : finding.reason())
                    .detail("", ran ? finding.reason() : "")
                    .detail("remedy: ", finding.remedy());
        }
        return table;
    }

    private static String figures(Finding finding) {
        return finding.path() + ": " + Units.count(finding.messages()) + " round trips and "
                + Units.count(finding.bytes()) + " bytes verified"
                + (finding.retransmits() == 0 ? "" : "; " + Units.count(finding.retransmits()) + " packets repeated");
    }

    private static String word(Finding finding) {
        return finding.verdict().name().toLowerCase(Locale.ROOT);
    }

    private static int conclude(Output output, List<Finding> findings) {
        ObjectNode json = Output.object();
        ArrayNode listed = json.putArray("transports");
        findings.forEach(finding -> listed.addObject()
                .put("name", finding.transport())
                .put("verdict", word(finding))
                .put("path", finding.path())
                .put("reason", finding.reason())
                .put("remedy", finding.remedy())
                .put("messages", finding.messages())
                .put("bytes", finding.bytes())
                .put("retransmits", finding.retransmits()));
        List<String> failed = named(findings, Finding.Verdict.FAILED);
        if (failed.isEmpty() && !named(findings, Finding.Verdict.OK).isEmpty()) {
            output.document(json);
            return ExitStatus.OK;
        }
        CommandFailure failure = CommandFailure.failed(
                failed.isEmpty() ? "no transport could be tested" : "the check failed on " + String.join(", ", failed));
        output.document(failure.addTo(json));
        throw failure;
    }

    private static List<String> named(List<Finding> findings, Finding.Verdict verdict) {
        return findings.stream()
                .filter(finding -> finding.verdict() == verdict)
                .map(Finding::transport)
                .toList();
    }
}
