package dev.weft;

import java.util.List;
import java.util.stream.Collectors;

/** Says why two nodes cannot talk: each candidate path, with its reason and remedy. */
public final class NoPathException extends WeftException {
    private static final long serialVersionUID = 1;

    private final PathReport[] paths;

    /** Makes a failure whose message lists {@code paths}. */
    public NoPathException(String peer, List<PathReport> paths) {
        super(
                ErrorCode.NO_PATH,
                paths.stream()
                        .map(path -> "\n  " + path)
                        .collect(Collectors.joining("", "no path to " + peer + ":", "")));
        this.paths = paths.toArray(new PathReport[0]);
    }

    /** Returns every candidate that was considered. */
    public List<PathReport> paths() {
        return List.of(paths);
    }
}
