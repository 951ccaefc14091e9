package dev.weft.core.plugin;

import dev.weft.Setting;
import dev.weft.spi.TransportProvider;
import java.util.List;

/** A provider that has answered for itself, and where it came from. */
record Plugin(String name, String source, TransportProvider provider, boolean optIn, List<Setting<?>> settings) {}
