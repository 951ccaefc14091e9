package dev.weft.bench;

import dev.weft.Access;
import dev.weft.Block;
import dev.weft.Connection;
import dev.weft.Node;
import dev.weft.cli.Units;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/**
 * Weft's gets or, given {@link #PUTS}, its puts. As in {@code ucx_perftest}, all go between the same two ranges, of memory that
 * the library has allocated. It takes the options of {@link WeftContender}.
 */
public final class WeftMemoryContender implements Contender {
    static final String PUTS = "memory:puts";

    /** Returns the rows of gets and puts, against UCX on {@code ucxTransports}. */
    static List<Row> rows(Lab lab, Map<String, String> settings, String ucxTransports) {
        return Stream.of(4 << 10, 1 << 20)
                .map(size -> Work.stream(size).with(settings))
                .flatMap(work -> Stream.of(row(lab, false, work, ucxTransports), row(lab, true, work, ucxTransports)))
                .toList();
    }

    private static Row row(Lab lab, boolean puts, Work work, String ucxTransports) {
        String verb = puts ? "put" : "get";
        String size = Units.size(work.size());
        Row row = Row.of(
                verb + "-" + size.replaceAll(" |iB", "").toLowerCase(Locale.ROOT),
                size + " " + verb + "s, " + work.underWay() + " under way",
                Metric.BANDWIDTH,
                Target.atLeast(1),
                lab.weftStreams().trial("Weft", (puts ? work.with(PUTS, "true") : work).by(WeftMemoryContender.class)),
                new UcxTrial(lab, ucxTransports, work)
                        .remoteMemory(puts ? "ucp_put_bw" : "ucp_get")
                        .trial());
        // The time of a large one is that of copying it.
        return work.size() >= Reader.FROM_SIZE ? row.with(Row.Trait.ANY_JDK) : row;
    }

    @Override
    public Server serve(Work work) {
        Node node = WeftContender.open(work, "server:");
        Block block = node.allocate(work.size());
        // A page that was never written is one shared page of zeros, which is quicker to read.
        block.slice(0, work.size()).put(new byte[work.size()]);
        String address = WeftContender.listen(node, work, (from, question) -> {
            long key = from.share(block, Access.READ_WRITE).key();
            from.send(ByteBuffer.allocate(Long.BYTES).putLong(0, key));
        });
        return Server.of(address, () -> {
            try (node) {
                block.close();
            }
        });
    }

    @Override
    public Map<Metric, Double> run(String address, Work work, Duration leadIn, Duration length) throws Exception {
        try (Node node = WeftContender.open(work, "client:");
                Block block = node.allocate(work.size())) {
            ByteBuffer local = block.slice(0, work.size()).put(0, new byte[work.size()]);
            CompletableFuture<Long> shared = new CompletableFuture<>();
            Connection peer = node.connect(address, (from, answer) -> shared.complete(answer.getLong(0)))
                    .get();
            peer.send(new byte[0]);
            long key = shared.get(1, TimeUnit.MINUTES);
            return Window.measure(
                    work.has(PUTS)
                            ? window -> peer.put(key, 0, local).whenComplete(window)
                            : window -> peer.get(key, 0, local).whenComplete(window),
                    peer.worker(),
                    work.underWay(),
                    work,
                    leadIn,
                    length);
        }
    }
}
