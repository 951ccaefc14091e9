package dev.weft.cli;

import java.util.List;
import java.util.ListIterator;
import java.util.Set;
import picocli.CommandLine.IModelTransformer;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.ParameterException;

/**
 * Makes a command that stands in for a C tool read its flags as {@code getopt_long} does: one may be repeated, and the
 * last wins; a long one may be cut to any start that is unique.
 */
public final class Getopt implements IModelTransformer {
    /** The stock tools lack these, so they must not make a short form ambiguous. */
    private static final Set<String> NEVER_CUT = Set.of("--set", "--plugins", "--json");

    @Override
    public CommandSpec transform(CommandSpec command) {
        command.parser().overwrittenOptionsAllowed(true);
        return command.preprocessor((arguments, spec, option, info) -> {
            // The first argument is at the top of the stack.
            ListIterator<String> each = arguments.listIterator(arguments.size());
            while (each.hasPrevious()) {
                String argument = each.previous();
                if (argument.equals("--")) {
                    break;
                }
                each.set(complete(command, argument));
            }
            return false;
        });
    }

    private static String complete(CommandSpec command, String argument) {
        String typed = argument.split("=", 2)[0];
        if (!typed.startsWith("--")
                || typed.equals("--")
                || command.optionsMap().containsKey(typed)) {
            return argument;
        }
        List<String> names = command.optionsMap().keySet().stream()
                .filter(name -> name.startsWith(typed) && !NEVER_CUT.contains(name))
                .sorted()
                .toList();
        if (names.stream().map(command.optionsMap()::get).distinct().count() > 1) {
            throw new ParameterException(command.commandLine(), typed + " could be " + String.join(" or ", names));
        }
        return names.isEmpty() ? argument : names.get(0) + argument.substring(typed.length());
    }
}
