package dev.weft.core.host;

import dev.weft.spi.Host;

/** A host that {@link Hosts#save} can write. */
interface SavableHost extends Host {
    /** Returns a new copy of all that its files do not show. */
    Answers answers();
}
