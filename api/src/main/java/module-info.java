import org.jspecify.annotations.NullMarked;

/** What applications call ({@code dev.weft}) and what plugins implement ({@code dev.weft.spi}). */
@NullMarked
module dev.weft {
    requires transitive org.jspecify;

    exports dev.weft;
    exports dev.weft.spi;

    uses dev.weft.spi.NodeFactory;
}
