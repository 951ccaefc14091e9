import org.jspecify.annotations.NullMarked;

/** The {@code weft} command. It runs on the class path; this file makes the compiler keep it to exported packages. */
@NullMarked
open module dev.weft.cli {
    requires com.fasterxml.jackson.databind;
    requires dev.weft;
    requires dev.weft.ib;
    requires dev.weft.raweth;
    requires dev.weft.usnic;
    requires HdrHistogram;
    requires info.picocli;
    requires java.management;
    requires typesafe.config;
}
