/** Describes the host's Cisco usNIC devices; start at {@link dev.weft.usnic.UsnicDevices}. */
@NullMarked
package dev.weft.usnic;

import org.jspecify.annotations.NullMarked;
