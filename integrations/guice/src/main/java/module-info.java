import org.jspecify.annotations.NullMarked;

/** Binds a Weft node in a Guice injector. */
@NullMarked
@SuppressWarnings("requires-transitive-automatic") // Guice names its module only in its manifest.
module dev.weft.guice {
    requires transitive com.google.guice;
    requires transitive dev.weft;

    exports dev.weft.guice;
}
