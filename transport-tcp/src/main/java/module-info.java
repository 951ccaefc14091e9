import org.jspecify.annotations.NullMarked;

/** The {@code tcp} transport. It exports nothing. */
@NullMarked
module dev.weft.tcp {
    requires dev.weft;
    requires org.slf4j;

    provides dev.weft.spi.TransportProvider with
            dev.weft.tcp.TcpProvider;
}
