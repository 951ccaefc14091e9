/** System calls, native memory and waiting for native descriptors, on 64-bit Linux. */
@NullMarked
package dev.weft.linux;

import org.jspecify.annotations.NullMarked;
