/** The {@code weft} command, and what its subcommands share. */
@NullMarked
package dev.weft.cli;

import org.jspecify.annotations.NullMarked;
