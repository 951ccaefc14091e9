package dev.weft.core.plugin;

import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.TransportException;
import java.util.List;

/**
 * What one plugin said of its interfaces, before the settings are applied.
 *
 * @param reason why it could list none, if it {@code failed}
 */
record Listing(List<InterfaceDescription> interfaces, boolean failed, String reason, String remedy) {
    static Listing of(List<InterfaceDescription> interfaces) {
        return new Listing(interfaces, false, "", "");
    }

    static Listing of(TransportException failure) {
        return new Listing(List.of(), true, failure.reason(), failure.remedy());
    }
}
