package dev.weft.cli.raweth;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.weft.cli.CommandFailure;
import dev.weft.cli.ExitStatus;
import dev.weft.raweth.flow.Field;
import dev.weft.raweth.flow.FlowRule;
import dev.weft.raweth.frame.Frame;
import dev.weft.raweth.io.FrameSocket;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import java.util.OptionalInt;

/** Runs {@code dump}. */
final class Dump {
    /** The one JSON document is held in memory until the end. */
    private static final long MOST_JSON_FRAMES = 10_000;

    private final Frame frame = new Frame();
    private final Wire wire;
    private final long most;
    private final ObjectNode document;
    private final ArrayNode frames;
    private long count;

    private Dump(Wire wire, long most) {
        this.wire = wire;
        this.most = most;
        document = wire.document();
        frames = document.putArray("frames");
    }

    static int run(DumpCommand command) throws IOException {
        if (command.options.output().isJson()) {
            command.limits.frames = Objects.requireNonNullElse(command.limits.frames, MOST_JSON_FRAMES);
            if (command.limits.frames > MOST_JSON_FRAMES) {
                throw CommandFailure.usage("with --json, -n must be at most " + MOST_JSON_FRAMES);
            }
        }
        long most = command.limits.frames(false);
        Traffic traffic = new Traffic(command.frames, false);
        List<FlowRule> rules = rules(command.rules, traffic);
        Wire wire = new Wire(command.options, command.frames, traffic);
        try (FrameSocket socket = wire.open(OptionalInt.empty())) {
            Dump dump = new Dump(wire, most);
            wire.listen(socket, rules);
            wire.new Receiver(socket, dump::print).serve(() -> dump.count, command.limits, Long.MAX_VALUE, () -> {});
            wire.output.note(dump.count + " frames" + Wire.reportDrops(socket, dump.document));
            wire.output.document(dump.document);
        }
        return ExitStatus.OK;
    }

    private static List<FlowRule> rules(List<String> texts, Traffic traffic) {
        FlowRule base =
                traffic.ownMac == null ? FlowRule.ANY : FlowRule.ANY.with(Field.DESTINATION_MAC, traffic.ownMac);
        List<FlowRule> byFlags = traffic.rules(base, false);
        if (texts.isEmpty()) {
            return byFlags;
        }
        if (!byFlags.equals(List.of(FlowRule.ANY))) {
            throw CommandFailure.usage("select frames either by --rule or by flags, not by both");
        }
        return texts.stream()
                .map(text -> Objects.requireNonNull(Traffic.parse("--rule", text, FlowRule::parse)))
                .toList();
    }

    private void print(ByteBuffer buffer, int offset, int length) {
        if (count == most) {
            return;
        }
        String headers = frame.wrap(buffer, offset, length).toString();
        wire.output.line("Frame " + ++count + ", " + length + " bytes before the FCS\n" + headers + "\n");
        if (wire.output.isJson()) {
            byte[] bytes = new byte[length];
            buffer.get(offset, bytes);
            ObjectNode entry = frames.addObject().put("length", length).put("intact", frame.isIntact());
            headers.lines()
                    .forEach(entry.put("hex", HexFormat.of().formatHex(bytes)).putArray("headers")::add);
        }
    }
}
