/**
 * libibverbs on 64-bit Linux.
 *
 * <p>Everything that is made from a device is a {@link dev.weft.verbs.Resource}. Any thread may make one; each is then
 * used and closed by one thread at a time. Posting, polling and arming allocate nothing.
 */
@NullMarked
package dev.weft.verbs;

import org.jspecify.annotations.NullMarked;
