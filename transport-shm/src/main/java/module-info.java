import org.jspecify.annotations.NullMarked;

/** The {@code shm} transport: rings in shared memory between processes of one user on one host. */
@NullMarked
module dev.weft.shm {
    requires dev.weft;
    requires dev.weft.linux;
    requires jdk.management;
    requires org.slf4j;

    provides dev.weft.spi.TransportProvider with
            dev.weft.shm.ShmProvider;
}
