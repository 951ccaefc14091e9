package dev.weft.bench;

import dev.weft.Node;
import java.time.Duration;
import java.util.Map;

/** Weft, opening a connection for each echo. It takes the options of {@link WeftContender} and {@link ConnectLoop}. */
public final class WeftConnectContender implements Contender {
    /** The option that names the address to dial; by default, loopback. */
    static final String HOST = "connect:host";

    @Override
    public Server serve(Work work) {
        Node node = WeftContender.open(work, "server:");
        int port = node.listen(
                        work.option(WeftContender.URI, "tcp://127.0.0.1:0"), (from, message) -> from.send(message))
                .uri()
                .getPort();
        return Server.of("tcp://" + work.option(HOST, "127.0.0.1") + ":" + port, node);
    }

    @Override
    public Map<Metric, Double> run(String address, Work work, Duration leadIn, Duration length) throws Exception {
        byte[] message = new byte[work.size()];
        try (Node node = WeftContender.open(work, "client:")) {
            // A node reads its host in its first connect, which on a crowded one can outlast the lead-in.
            node.connect(address, (from, echo) -> {}).join().close().join();
            return ConnectLoop.measure(
                    echoed -> node.connect(address, (from, echo) -> echoed.complete(from::close))
                            .thenCompose(connection -> connection.send(message))
                            .whenComplete((sent, failure) -> {
                                if (failure != null) {
                                    echoed.completeExceptionally(failure);
                                }
                            }),
                    node.workers().get(0),
                    work,
                    leadIn,
                    length);
        }
    }
}
