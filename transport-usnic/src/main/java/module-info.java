import org.jspecify.annotations.NullMarked;

/** The {@code usnic} transport on libfabric, and a description of the host's usNIC devices. */
@NullMarked
module dev.weft.usnic {
    requires transitive dev.weft;
    requires dev.weft.linux;
    requires org.slf4j;

    exports dev.weft.usnic;

    provides dev.weft.spi.TransportProvider with
            dev.weft.usnic.transport.UsnicProvider;
}
