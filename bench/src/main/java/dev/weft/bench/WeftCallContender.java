package dev.weft.bench;

import dev.weft.Call;
import dev.weft.Connection;
import dev.weft.Message;
import dev.weft.MessageHandler;
import dev.weft.Node;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Map;

/**
 * Weft's calls, which are echoed: one at a time for round trips, and {@link #UNDER_WAY} for a stream. It takes the options of
 * {@link WeftContender} and {@link Exchanges}.
 */
public final class WeftCallContender implements Contender {
    static final int UNDER_WAY = 64;

    private static final Duration TIMEOUT = Duration.ofSeconds(30);

    @Override
    public Server serve(Work work) {
        Node node = WeftContender.open(work, "server:");
        MessageHandler echo = new MessageHandler() {
            @Override
            public void onMessage(Connection from, Message message) {}

            @Override
            public void onCall(Connection from, Message request, Call call) {
                call.reply(request);
            }
        };
        return Server.of(WeftContender.listen(node, work, echo), node);
    }

    @Override
    public Map<Metric, Double> run(String address, Work work, Duration leadIn, Duration length) throws Exception {
        ByteBuffer request = ByteBuffer.allocateDirect(work.size());
        try (Node node = WeftContender.open(work, "client:")) {
            Connection peer = node.connect(address, (from, message) -> {}).get();
            if (work.has(Exchanges.FROM_APPLICATION)) {
                return Exchanges.measure(() -> peer.call(request, TIMEOUT).get().close(), work, leadIn, length);
            }
            boolean isAlone = work.kind() == Work.Kind.ROUND_TRIPS;
            return Window.measure(
                    window -> {
                        peer.call(request, TIMEOUT).whenComplete(window);
                        if (isAlone) {
                            peer.flush();
                        }
                    },
                    peer.worker(),
                    isAlone ? 1 : UNDER_WAY,
                    work,
                    leadIn,
                    length);
        }
    }
}
