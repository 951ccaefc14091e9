/**
 * Builds and parses Ethernet, 802.1Q, IPv4, IPv6, UDP and TCP headers in place. A frame here never includes its frame
 * check sequence, which the adapter adds and removes. Nothing in this package needs native code or privileges.
 */
@NullMarked
package dev.weft.raweth.frame;

import org.jspecify.annotations.NullMarked;
