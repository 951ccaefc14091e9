package dev.weft.cli;

/** The exit statuses that scripts rely on. */
public final class ExitStatus {
    /** The command did its job. */
    public static final int OK = 0;

    /** The network or the peer failed. */
    public static final int FAILED = 1;

    /** The arguments or the settings are wrong. */
    public static final int USAGE = 2;

    private ExitStatus() {}
}
