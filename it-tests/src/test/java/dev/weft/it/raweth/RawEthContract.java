package dev.weft.it.raweth;

import dev.weft.NodeBuilder;
import dev.weft.testkit.TransportContract;

/** The contract suite between the two {@link Site}s, on the link and the back end that system properties name. */
class RawEthContract extends TransportContract {
    private final String link = System.getProperty("link");

    @Override
    protected String transport() {
        return "raweth";
    }

    @Override
    protected String listenUri() {
        return "raweth://b" + link;
    }

    @Override
    protected void configure(Side side, NodeBuilder builder) {
        (side == Side.DIALLER ? Site.A : Site.B).place(builder);
        builder.set("interfaces", (side == Side.DIALLER ? "a" : "b") + link);
    }
}
