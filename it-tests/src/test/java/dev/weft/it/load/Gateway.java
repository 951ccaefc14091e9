package dev.weft.it.load;

import dev.weft.Connection;
import dev.weft.Message;
import dev.weft.MessageHandler;
import dev.weft.Node;
import dev.weft.Weft;
import dev.weft.WeftException;
import java.util.ArrayList;
import java.util.List;

/**
 * Forwards its clients' {@link Traffic} to one echo server, whose answers it always reads and checks. It pauses all
 * clients while that backend is not writable. The arguments are the backend and the traffic.
 */
final class Gateway implements MessageHandler {
    private final List<Connection> clients = new ArrayList<>();
    private final Arrivals echoes;
    private final Connection backend;
    private volatile int pauses;

    private Gateway(Node node, String backendPeer, Traffic traffic) {
        echoes = new Arrivals(traffic) {
            @Override
            public void onWritable(Connection connection) {
                clients.forEach(Connection::resume);
            }
        };
        backend = node.connect(backendPeer, echoes).join();
    }

    public static void main(String[] args) {
        Program.run(() -> {
            Node node = Weft.open();
            Gateway gateway = new Gateway(node, args[0], Traffic.parse(args[1]));
            System.out.println("listening " + Program.listen(node, gateway));
            gateway.echoes.all.join();
            System.out.println("all arrived; pauses " + gateway.pauses);
            Program.awaitCue();
        });
    }

    @Override
    public void onOpen(Connection client) {
        clients.add(client);
    }

    @Override
    @SuppressWarnings("NonAtomicVolatileUpdate") // Only the worker counts.
    public void onMessage(Connection from, Message message) {
        backend.send(message);
        if (!backend.isWritable()) {
            pauses++;
            clients.forEach(Connection::pause);
        }
    }

    @Override
    public void onClose(Connection client, WeftException failure) {
        echoes.onClose(client, failure);
    }
}
