/**
 * Tests for code that builds on Weft. A plugin's test extends {@link dev.weft.testkit.TransportContract}; an
 * application's can run on a {@link dev.weft.testkit.MemoryTransport} and break it on purpose.
 */
@NullMarked
package dev.weft.testkit;

import org.jspecify.annotations.NullMarked;
