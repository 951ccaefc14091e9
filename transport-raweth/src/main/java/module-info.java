import org.jspecify.annotations.NullMarked;

/** The raw Ethernet transport, and a library that builds and parses frames. */
@NullMarked
module dev.weft.raweth {
    requires dev.weft;
    requires dev.weft.linux;
    requires dev.weft.verbs;
    requires transitive org.jspecify;

    exports dev.weft.raweth.frame;

    provides dev.weft.spi.TransportProvider with
            dev.weft.raweth.RawEthProvider;
}
