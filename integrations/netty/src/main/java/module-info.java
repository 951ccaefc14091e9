import org.jspecify.annotations.NullMarked;

/** Netty channels whose bytes travel on Weft connections. */
@NullMarked
module dev.weft.netty {
    requires transitive dev.weft;
    requires transitive io.netty.buffer;
    requires transitive io.netty.common;
    requires transitive io.netty.transport;
    requires org.slf4j;

    exports dev.weft.netty;
}
