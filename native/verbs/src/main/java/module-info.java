import org.jspecify.annotations.NullMarked;

/** JNA bindings to libibverbs, for Weft's own plugins. */
@NullMarked
@SuppressWarnings("module") // The modules that it exports to are built later.
module dev.weft.verbs {
    requires com.sun.jna;
    requires dev.weft.linux;
    requires transitive org.jspecify;

    exports dev.weft.verbs.umad to
            dev.weft.ib;
    exports dev.weft.verbs to
            dev.weft.ib,
            dev.weft.raweth;
}
