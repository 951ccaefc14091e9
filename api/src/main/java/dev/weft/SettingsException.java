package dev.weft;

/** Says which settings are wrong, where each came from, and what would be right. */
public final class SettingsException extends WeftException {
    private static final long serialVersionUID = 1;

    /** Makes a failure with one line for each problem. */
    public SettingsException(String message) {
        super(ErrorCode.BAD_SETTINGS, message);
    }
}
