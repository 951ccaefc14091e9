/** Management datagrams (MADs), through libibumad. */
@NullMarked
package dev.weft.verbs.umad;

import org.jspecify.annotations.NullMarked;
