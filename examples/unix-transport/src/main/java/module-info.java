import org.jspecify.annotations.NullMarked;

/** A Weft transport on Unix domain sockets. */
@NullMarked
module com.example.unix {
    requires dev.weft;

    provides dev.weft.spi.TransportProvider with
            com.example.unix.UnixProvider;
}
