package dev.weft.cli;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.weft.NoPathException;
import dev.weft.WeftException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Objects;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;

/** Ends a command with a message and an exit status, and no stack trace. */
public final class CommandFailure extends RuntimeException {
    private static final long serialVersionUID = 1;
    private static final String DEFECT = "INTERNAL";

    private final int status;
    private final String code;

    private CommandFailure(int status, String code, @Nullable String message, @Nullable Throwable cause) {
        super(message, cause);
        this.status = status;
        this.code = code;
    }

    /** Returns a failure for the user's mistake, with exit status 2. */
    public static CommandFailure usage(String message) {
        return new CommandFailure(ExitStatus.USAGE, "USAGE", message, null);
    }

    /** Returns a failure of the network, the host or the peer, with exit status 1. */
    public static CommandFailure failed(String message) {
        return new CommandFailure(ExitStatus.FAILED, "FAILED", message, null);
    }

    /** Returns what {@code thrown} means to the user. */
    public static CommandFailure of(Throwable thrown) {
        Throwable cause = thrown.getCause();
        if (thrown instanceof CommandFailure failure) {
            return failure;
        }
        if (cause != null
                && (thrown instanceof CompletionException
                        || thrown instanceof ExecutionException
                        || thrown instanceof UncheckedIOException)) {
            return of(cause);
        }
        if (thrown instanceof WeftException failure) {
            int status = switch (failure.code()) {
                case BAD_SETTINGS, BAD_ADDRESS, MESSAGE_TOO_LARGE -> ExitStatus.USAGE;
                default -> ExitStatus.FAILED;
            };
            return new CommandFailure(status, failure.code().name(), failure.getMessage(), failure);
        }
        if (thrown instanceof IOException) {
            return failed(Objects.requireNonNullElse(thrown.getMessage(), thrown.toString()));
        }
        return new CommandFailure(ExitStatus.FAILED, DEFECT, "internal error: " + thrown, thrown);
    }

    /** Returns the exit status. */
    public int status() {
        return status;
    }

    /** Adds {@code error}, {@code errorCode} and any refused {@code paths} to {@code document}, and returns it. */
    public ObjectNode addTo(ObjectNode document) {
        document.put("error", getMessage()).put("errorCode", code);
        if (getCause() instanceof NoPathException noPath) {
            ArrayNode paths = document.putArray("paths");
            noPath.paths().forEach(path -> PathJson.write(path, paths.addObject()));
        }
        return document;
    }

    boolean isDefect() {
        return code.equals(DEFECT);
    }
}
