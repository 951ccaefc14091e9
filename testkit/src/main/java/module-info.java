import org.jspecify.annotations.NullMarked;

/** The contract suite for transport plugins, and an in-memory transport. */
@NullMarked
module dev.weft.testkit {
    requires transitive dev.weft;
    requires transitive org.junit.jupiter.api;

    exports dev.weft.testkit;

    // JUnit calls the inherited checks by reflection.
    opens dev.weft.testkit;
}
