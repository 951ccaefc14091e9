import org.jspecify.annotations.NullMarked;

/** The raw Ethernet transport, and a library that builds and parses frames. */
@NullMarked
@SuppressWarnings("module") // The command is built later.
module dev.weft.raweth {
    requires dev.weft;
    requires dev.weft.linux;
    requires dev.weft.verbs;
    requires transitive org.jspecify;

    exports dev.weft.raweth.frame;
    exports dev.weft.raweth to
            dev.weft.cli;
    exports dev.weft.raweth.flow to
            dev.weft.cli;
    exports dev.weft.raweth.io to
            dev.weft.cli;
    exports dev.weft.raweth.text to
            dev.weft.cli;

    provides dev.weft.spi.TransportProvider with
            dev.weft.raweth.RawEthProvider;
}
