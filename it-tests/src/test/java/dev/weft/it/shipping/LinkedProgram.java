package dev.weft.it.shipping;

import dev.weft.Connection;
import dev.weft.Node;
import dev.weft.Weft;

/** Runs on a runtime image that holds Weft, and says whom it reached over what. */
public final class LinkedProgram {
    private LinkedProgram() {}

    public static void main(String[] arguments) {
        try (Node server = Weft.open();
                Node client = Weft.open()) {
            String uri =
                    server.listen("tcp://127.0.0.1:0", (from, message) -> {}).peer();
            Connection peer = client.connect(uri, (from, message) -> {}).join();
            peer.send(new byte[1]).join();
            System.out.println(peer.peer().identity().orElse("nobody") + " over "
                    + peer.path().transport());
        }
    }
}
