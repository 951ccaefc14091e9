import org.jspecify.annotations.NullMarked;

/** InfiniBand and RoCE on libibverbs. */
@NullMarked
module dev.weft.ib {
    requires transitive dev.weft;
    requires dev.weft.linux;
    requires dev.weft.verbs;
    requires org.slf4j;

    exports dev.weft.ib.ping;

    provides dev.weft.spi.TransportProvider with
            dev.weft.ib.IbProvider;
}
