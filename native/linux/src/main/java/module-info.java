import org.jspecify.annotations.NullMarked;

/** Linux system calls for Weft's own plugins. This is no public API. */
@NullMarked
@SuppressWarnings("module") // The plugins are compiled after this module.
module dev.weft.linux {
    requires transitive com.sun.jna;
    requires transitive org.jspecify;

    exports dev.weft.linux to
            dev.weft.verbs,
            dev.weft.ib,
            dev.weft.raweth,
            dev.weft.shm,
            dev.weft.usnic;
}
