import org.jspecify.annotations.NullMarked;

/** Binds a Weft node in a Guice injector. */
@NullMarked
@SuppressWarnings("requires-transitive-automatic") // Guice names its module only in its manifest.
module dev.weft.guice {
    requires transitive com.google.guice;
    requires transitive dev.weft;
    // Guice needs these, and as an automatic module it cannot say so.
    requires transitive jakarta.inject;
    requires com.google.common;

    exports dev.weft.guice;
}
