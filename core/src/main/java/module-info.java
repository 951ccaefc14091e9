import org.jspecify.annotations.NullMarked;

/** The implementation behind {@code dev.weft}. It exports nothing. */
@NullMarked
module dev.weft.core {
    requires dev.weft;
    requires jdk.jfr;
    requires jdk.management;
    requires org.slf4j;
    // The jar holds a relocated copy of what it uses from these.
    requires static org.bouncycastle.pkix;
    requires static org.bouncycastle.provider;
    requires static typesafe.config;

    uses dev.weft.spi.TransportProvider;

    provides dev.weft.spi.NodeFactory with
            dev.weft.core.DefaultNodeFactory;
}
