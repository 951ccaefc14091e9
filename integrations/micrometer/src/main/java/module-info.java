import org.jspecify.annotations.NullMarked;

/** Shows a Weft node's figures as Micrometer meters. */
@NullMarked
@SuppressWarnings("requires-transitive-automatic") // Micrometer names its module only in its manifest.
module dev.weft.micrometer {
    requires transitive dev.weft;
    requires transitive micrometer.core;

    exports dev.weft.micrometer;
}
