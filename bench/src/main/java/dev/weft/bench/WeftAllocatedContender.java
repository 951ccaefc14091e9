package dev.weft.bench;

import dev.weft.Block;
import dev.weft.Connection;
import dev.weft.Node;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;

/** Weft, lending large messages from memory that the node has allocated. It takes the options of {@link WeftContender}. */
public final class WeftAllocatedContender implements Contender {
    @Override
    public Server serve(Work work) {
        return new WeftSendContender().serve(work);
    }

    @Override
    public Map<Metric, Double> run(String address, Work work, Duration leadIn, Duration length) throws Exception {
        try (Node node = WeftContender.open(work, "client:");
                Block block = node.allocate(work.size())) {
            ByteBuffer message = block.slice(0, work.size()).put(0, new byte[work.size()]);
            Semaphore answers = new Semaphore(0);
            Connection peer =
                    node.connect(address, (from, answer) -> answers.release()).get();
            Window.Drain drain = () -> {
                peer.send(new byte[0]);
                if (!answers.tryAcquire(1, TimeUnit.MINUTES)) {
                    throw new IllegalStateException("the receiver did not confirm the stream's end");
                }
            };
            return Window.measure(
                    window -> peer.sendBorrowed(message).whenComplete(window),
                    drain,
                    peer.worker(),
                    work.underWay(),
                    work,
                    leadIn,
                    length);
        }
    }
}
